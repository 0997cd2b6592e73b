#!/bin/sh
# Prints PE's version and the agent's server as JSON. Either is empty if it is not installed.
set -eu

version='' server=''
[ ! -e /opt/puppetlabs/server/pe_build ] || version=$(cat /opt/puppetlabs/server/pe_build)
[ ! -x /opt/puppetlabs/bin/puppet ] || server=$(/opt/puppetlabs/bin/puppet config print server --section agent)
printf '{"version": "%s", "server": "%s"}\n' "$version" "$server"
