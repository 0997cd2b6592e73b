#!/bin/sh
# Usage: is-ours.sh CONFIG_DIR DATA_DIR <CLUSTER_ID
# Fails on a host that belongs to another cluster, which new keys would cut it off from.
set -eu

if [ -e "$1/cluster-id" ]; then
	[ "$(cat "$1/cluster-id")" != "$(cat)" ] || exit 0
elif [ ! -e "$2/node-id" ] && ! grep -qsx consul /proc/[0-9]*/comm; then
	exit 0
fi
echo "This host has a Consul agent that was not set up with this estate's keys." >&2
echo "If the plan's folder or the state folder has moved, put it back. To start afresh, stop Consul and remove $1 and $2." >&2
exit 1
