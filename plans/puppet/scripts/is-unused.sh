#!/bin/sh
# Fails on a host that has Puppet code or an HAProxy configuration from before these plans, which would replace it.
set -eu
code=/etc/puppet/code/environments/production

refuse() {
	echo "$1, which these plans would replace. $2" >&2
	exit 1
}

if [ ! -e /etc/puppet/puppetserver/conf.d/estate.conf ] && [ -n "$(find $code/ ! -type d 2>/dev/null)" ]; then
	refuse "This host has code in $code" "Move it into the plans' folder code/production."
fi
if [ ! -e /etc/haproxy/puppet.cfg ] && grep -qsE '^[[:space:]]*(frontend|listen)[[:space:]]' /etc/haproxy/haproxy.cfg; then
	refuse "This host's /etc/haproxy/haproxy.cfg serves something else" "Choose another host, or move that file away."
fi
