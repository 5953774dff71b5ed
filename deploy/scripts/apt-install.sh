#!/bin/sh
# Usage, as root: apt-install.sh PACKAGE...
# Installs packages for their programs alone. Debian would also start each server,
# enable it at boot and make a Postgres cluster, but Pipit runs private ones.
set -eu
export DEBIAN_FRONTEND=noninteractive PATH="$PATH:/usr/sbin:/sbin"

policy=/usr/sbin/policy-rc.d
no_cluster=/etc/postgresql-common/createcluster.d/pipit.conf
own_policy='' new_services=''

restore() {
	for service in $new_services; do
		[ ! -e "/etc/init.d/$service" ] || update-rc.d "$service" disable || true
		! command -v systemctl >/dev/null || systemctl --quiet disable "$service" 2>/dev/null || true
	done
	rm -f "$no_cluster"
	[ -z "$own_policy" ] || rm -f "$policy"
}
trap restore EXIT
trap 'exit 1' HUP INT TERM

for package; do
	case $package in
	postgresql)
		mkdir -p "$(dirname "$no_cluster")"
		echo 'create_main_cluster = false' >"$no_cluster"
		;;
	redis-server | nginx | haproxy | prometheus | caddy | clickhouse-server)
		[ -e "/etc/init.d/$package" ] || [ -e "/lib/systemd/system/$package.service" ] || new_services="$new_services $package"
		;;
	esac
done

# A machine that has a policy of its own keeps it.
if [ ! -e "$policy" ] && [ ! -L "$policy" ]; then
	own_policy=yes
	printf '#!/bin/sh\n# Left by an interrupted apt-install.sh of Pipit, and safe to remove.\nexit 101\n' >"$policy"
	chmod 755 "$policy"
fi

# One unreachable source fails the update, and the others may still have the packages.
apt-get update -qq || true
apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "$@"
