#!/bin/sh
# Usage: install-agent.sh SERVER SECTION:KEY=VALUE...
# Downloads first and runs second: a pipe into bash would hide a failed download.
set -eu
server=$1
shift

installer=$(mktemp)
trap 'rm -f "$installer"' EXIT
curl -fsS --retry 12 --retry-delay 15 --retry-connrefused --cacert /etc/puppetlabs/puppet/ssl/certs/ca.pem \
	-o "$installer" "https://$server:8140/packages/current/install.bash"
bash "$installer" --puppet-service-ensure stopped "main:server=$server" "$@"
