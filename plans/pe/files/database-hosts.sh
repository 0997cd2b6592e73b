#!/bin/sh
# Usage: database-hosts.sh [JSON_LIST]
# Sets who may reach PostgreSQL in the live pe.conf. With no list, PE works that out itself again.
set -eu
key='"puppet_enterprise::profile::database::puppetdb_hosts"'
conf=/etc/puppetlabs/enterprise/conf.d/pe.conf

sed -i "/^$key:/d" "$conf"
[ $# = 0 ] || printf '\n%s: %s\n' "$key" "$1" >>"$conf"
