#!/bin/sh
# Usage: install.sh PACKAGE...
# Installs without starting services: a first start of Puppet Server would make every host a CA.
set -eu
export DEBIAN_FRONTEND=noninteractive
policy=/usr/sbin/policy-rc.d

restore_policy() {
	rm -f $policy
	[ ! -e $policy.before-puppet ] || mv $policy.before-puppet $policy
}

# An interrupted attempt may have left ours in place.
if [ -e $policy ] && ! grep -q 'until Puppet is configured' $policy; then
	mv $policy $policy.before-puppet
fi
trap restore_policy EXIT
printf '#!/bin/sh\n# No service starts until Puppet is configured.\nexit 101\n' | install /dev/stdin $policy

apt-get -q update
apt-get -q -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 install --yes --no-install-recommends "$@"
