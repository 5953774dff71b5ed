#!/bin/sh
# Usage, in the repository's root: lint-go.sh PACKAGE...
# Runs the golangci-lint on PATH if it can read our configuration, or else builds a pinned one.
set -eu

version=v2.15.0

linter=golangci-lint
if ! "$linter" version --short 2>/dev/null | grep -q '^v\{0,1\}2\.'; then
	linter=$PWD/.tools/golangci-lint-$version/golangci-lint
	if [ ! -x "$linter" ]; then
		echo "Building golangci-lint $version into .tools/; this takes a few minutes, once." >&2
		GOBIN=$(dirname "$linter") go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version"
	fi
fi
echo "golangci-lint run $*"
exec "$linter" run "$@"
