#!/bin/sh
# Usage, in the repository's root: dist.sh DIR VERSION OS/ARCH...
# Writes an archive for each platform, a .deb for each Linux one, and their checksums.
set -eu
umask 022

out=$1 version=$2
shift 2
case $version in
[0-9]*) ;;
*) echo "VERSION must begin with a digit, as 1.2.0 does; it is '$version'" >&2 && exit 2 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/out"

# Arguments: the folder with the programs, and Debian's name of the architecture.
deb() {
	root=$work/deb-$2
	mkdir -p "$root/DEBIAN" "$root/usr/bin" "$root/etc/pipit" "$root/lib/systemd/system" "$root/usr/share/doc/pipit/examples"
	cp "$1/pipit" "$1/pipit-edge" "$root/usr/bin"
	cp deploy/systemd/*.service "$root/lib/systemd/system"
	cp deploy/systemd/*.env "$root/etc/pipit"
	cp LICENSE "$root/usr/share/doc/pipit/copyright"
	cp docs/*.md "$root/usr/share/doc/pipit"
	cp -R deploy/caddy deploy/grafana deploy/nginx deploy/prometheus "$root/usr/share/doc/pipit/examples"
	install -m 755 deploy/debian/postinst deploy/debian/prerm deploy/debian/postrm "$root/DEBIAN"
	(cd "$root" && find etc -type f | sort | sed 's|^|/|') >"$root/DEBIAN/conffiles"
	# In Debian's order a tilde comes before the release, as a hyphen does in semantic versions.
	sed -e "s/@VERSION@/$(echo "$version" | tr - '~')/" -e "s/@ARCH@/$2/" -e "s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
		deploy/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/out/pipit_${version}_$2.deb" >/dev/null
}

owner='--uid 0 --gid 0'
! tar --version | grep -q GNU || owner='--owner 0 --group 0'

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=pipit_${version}_${os}_$arch
	echo "Building $name" >&2
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X pipit/shared/cli.version=v$version" \
		-o "$work/$name/" ./control/cmd/pipit ./edge/cmd/pipit-edge
	cp -R LICENSE docs "$work/$name"
	[ "$os" != linux ] || cp -R deploy/systemd "$work/$name"
	# shellcheck disable=SC2086 # two options
	tar $owner -C "$work" -czf "$work/out/$name.tar.gz" "$name"
	if [ "$os" = linux ] && command -v dpkg-deb >/dev/null; then
		deb "$work/$name" "$arch"
	elif [ "$os" = linux ]; then
		echo "No .deb for $arch: install dpkg to build it." >&2
	fi
done

sum=sha256sum
command -v $sum >/dev/null || sum='shasum -a 256'
(cd "$work/out" && $sum pipit_* >SHA256SUMS)
mv "$work"/out/* "$out"
cat "$out/SHA256SUMS"
