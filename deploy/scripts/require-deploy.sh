#!/bin/sh
# Usage: require-deploy.sh DIR
# Installs the checking tools that Debian does not package into DIR/bin, unless they are on PATH.
set -eu

packages=''
for tool in helm:kubernetes-helm kubectl:kubernetes-client kube-apiserver:kubernetes-server etcd:etcd \
	docker-compose:docker-compose actionlint:actionlint; do
	command -v "${tool%:*}" >/dev/null 2>&1 || [ -x "$1/bin/${tool%:*}" ] || packages="$packages ${tool#*:}"
done
[ -n "$packages" ] || exit 0

if ! command -v micromamba >/dev/null 2>&1; then
	echo "Install micromamba and try again, or put the programs of these conda-forge packages on PATH:$packages" >&2
	exit 1
fi
verb=create
[ ! -d "$1/conda-meta" ] || verb=install
mkdir -p "$(dirname "$1")"
# shellcheck disable=SC2086 # a list of packages
exec micromamba $verb --yes --quiet --prefix "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")" \
	--override-channels --channel conda-forge $packages
