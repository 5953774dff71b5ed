#!/bin/sh
# Usage: test.sh 'PACKAGES' [FLAG...]
# Runs first the tests that stand beside the code, then those of the built programs. Pipit's code has the race
# detector in both.
set -eu

# The list is split into words on purpose.
# shellcheck disable=SC2086
all=$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' $1)
shift
of_programs='^pipit/bench/(browser|e2e|faults|release)$'
beside=$(echo "$all" | grep -Ev "$of_programs" || true)
built=$(echo "$all" | grep -E "$of_programs" || true)

# Debug information and frequent garbage collections would double the time of a first build, and slow the tests.
race='-race -gcflags=all=-dwarf=false -ldflags=-w'
# These work on memory of their own, and would take ten times as long under the detector.
for unwatched in golang.org/x/crypto/argon2 regexp regexp/syntax; do
	race="$race -gcflags=$unwatched=-race=false"
done
export CGO_ENABLED=1 GOGC=400 GORACE=atexit_sleep_ms=0

status=0
# Each test copies a Postgres of a thousand files, which is quicker in memory. A container has too little there.
scratch=${TMPDIR:-/tmp}
if [ -z "${TMPDIR:-}" ] && [ "$(df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 { print ($4 > 3e6) }')" = 1 ] &&
	! grep -q ' /dev/shm .*noexec' /proc/mounts; then
	scratch=$(mktemp -d /dev/shm/pipit.XXX)
	trap '[ $status != 0 ] || rm -rf "$scratch"' EXIT # a failed fault keeps its logs there
fi

# Go's cache holds no linked tests, but it links none again that it finds up to date at -o. So no two packages
# with tests can have the same name.
run() { go test -vet=off -count 1 -timeout 30m -o .tools/tests/ -exec "env 'TMPDIR=$scratch'" "$@" || status=1; }

# shellcheck disable=SC2086
if [ -n "$beside" ]; then
	# Many wait for their servers, so one more package runs than there are cores.
	run $race -p $(($(getconf _NPROCESSORS_ONLN) + 1)) "$@" $beside
fi
# shellcheck disable=SC2086
if [ -n "$built" ]; then
	go build $race -o .tools/race/ ./control/cmd/pipit ./edge/cmd/pipit-edge
	# These tests only play users, so they are built as `make build` does, and share its compiled packages.
	export CGO_ENABLED=0 PIPIT_TEST_BIN="$PWD/.tools/race"
	run -trimpath "$@" $built
fi
exit $status
