#!/bin/sh
# Installs those of the named Debian packages that this machine lacks.
set -eu

missing=
for package in "$@"; do
	[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
	echo "This needs Debian or Ubuntu, to install:$missing" >&2
	exit 1
fi
if [ "$(id -u)" != 0 ]; then
	exec sudo "$0" "$@"
fi

echo "Installing$missing"
export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
# shellcheck disable=SC2086 # one word per package
apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0 install --no-install-recommends $missing >/dev/null
