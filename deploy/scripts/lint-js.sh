#!/bin/sh
# Usage, in the repository's root: lint-js.sh
# Checks all JavaScript in the repository, by the rules in biome.json.
set -eu

version=2.6.9

"$(dirname "$0")/require.sh" node
echo "biome lint"
exec npx --yes "@biomejs/biome@$version" lint --error-on-warnings --no-errors-on-unmatched
