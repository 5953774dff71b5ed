#!/bin/sh
# Usage: require-axe.sh DIR
# Installs axe-core, with which the browser tests check accessibility, under DIR.
set -eu

version=4.14.1

if ! grep -qs "\"version\": \"$version\"" "$1/node_modules/axe-core/package.json"; then
	"$(dirname "$0")/require.sh" node
	mkdir -p "$1"
	npm install --prefix "$1" --no-save --no-package-lock --no-audit --no-fund --ignore-scripts --silent "axe-core@$version"
fi
