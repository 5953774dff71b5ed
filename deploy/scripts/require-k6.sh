#!/bin/sh
# Usage: require-k6.sh DIR
# Installs k6, which Debian does not package, as DIR/bin/k6 or with Homebrew, unless it is on PATH.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

if has k6 || [ -x "$1/bin/k6" ]; then
	exit 0
elif has micromamba; then
	mkdir -p "$(dirname "$1")"
	exec micromamba create --yes --quiet --prefix "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")" \
		--override-channels --channel conda-forge k6
elif has brew; then
	exec brew install k6
fi
echo "k6 is not on PATH, and there is no micromamba or Homebrew to install it with." >&2
echo "Install it as https://grafana.com/docs/k6/latest/set-up/install-k6/ describes, and try again." >&2
exit 1
