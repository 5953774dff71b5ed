#!/bin/sh
# Usage: fuzz.sh TIME 'PACKAGE...' [FLAG...]
# Runs every fuzz target in turn, since `go test` fuzzes only one at a time.
set -eu

time=$1 packages=$2
shift 2

# shellcheck disable=SC2086 # a list of patterns
folders=$(go list -f '{{.Dir}}' $packages)
failed=''
IFS='
'
for folder in $folders; do
	targets=$(cat "$folder"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p')
	for target in $targets; do
		name="${folder#"$PWD"/} $target"
		echo "== $name"
		# By default, shrinking one new input may take a whole minute.
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 50x "$@" "$folder" ||
			failed="$failed$IFS  $name"
	done
done
if [ -n "$failed" ]; then
	echo "Failed:$failed" >&2
	exit 1
fi
