#!/bin/sh
# Usage: require-conda.sh DIR PROGRAM
# Installs conda-forge's package of that name as DIR/bin/PROGRAM. Fails without a word if there is no micromamba.
set -eu

[ ! -x "$1/bin/$2" ] || exit 0
command -v micromamba >/dev/null 2>&1
mkdir -p "$(dirname "$1")"
exec micromamba create --yes --quiet --prefix "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")" \
	--override-channels --channel conda-forge "$2"
