#!/bin/sh
# Usage: require-k6.sh DIR
# Installs k6, which Debian does not package, as DIR/bin/k6 or with Homebrew, unless it is on PATH.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

if has k6 || "$(dirname "$0")/require-conda.sh" "$1" k6; then
	exit 0
elif has brew; then
	exec brew install k6
fi
echo "k6 is not on PATH, and neither micromamba nor Homebrew could install it." >&2
echo "Install it as https://grafana.com/docs/k6/latest/set-up/install-k6/ describes, and try again." >&2
exit 1
