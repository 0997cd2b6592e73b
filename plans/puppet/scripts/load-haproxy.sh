#!/bin/sh
# Puts the staged configuration into service, if it is valid, without dropping connections.
set -eu
cd /etc/haproxy

haproxy -c -f puppet.cfg
cp puppet.cfg haproxy.cfg
if service haproxy status >/dev/null; then
	service haproxy reload
else
	service haproxy start
fi
cat puppet.cfg puppet-ca.pem >loaded
