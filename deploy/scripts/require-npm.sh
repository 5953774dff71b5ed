#!/bin/sh
# Usage: require-npm.sh DIR NAME@VERSION...
# Installs npm packages that tests use under DIR, unless they are there.
set -eu

dir=$1
shift
if [ "$(cat "$dir/installed" 2>/dev/null)" != "$*" ]; then
	"$(dirname "$0")/require.sh" node
	mkdir -p "$dir"
	npm install --prefix "$dir" --no-save --no-package-lock --no-audit --no-fund --ignore-scripts --silent "$@"
	echo "$*" >"$dir/installed"
fi
