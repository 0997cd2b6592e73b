#!/bin/sh
# Usage: is-ours.sh CONFIG_DIR DATA_DIR <CLUSTER_ID
# The id is a line that stands for the estate's keys, and a line of the settings that cannot change.
# Fails on a host whose agent a new config would cut off from its cluster or from its data.
set -eu
config_dir=$1 data_dir=$2 wanted=$(cat)

refuse() {
	echo "$1 To start afresh, stop Consul and remove $config_dir and its data folder." >&2
	exit 1
}

# An agent that is stopped may keep its data elsewhere, and then only its config says where.
has_an_agent() {
	grep -qsx consul /proc/[0-9]*/comm && return
	for folder in "$data_dir" $(sed -n 's/.*data_dir"* *[=:] *"\([^"]*\)".*/\1/p' "$config_dir"/* 2>/dev/null); do
		[ ! -e "$folder/node-id" ] || return 0
	done
	return 1
}

foreign="This host has a Consul agent that was not set up with this estate's keys. If config_dir, the plan's folder or the state folder has moved, put it back."
if [ ! -e "$config_dir/cluster-id" ]; then
	! has_an_agent || refuse "$foreign"
elif [ "$(head -n 1 "$config_dir/cluster-id")" != "$(echo "$wanted" | head -n 1)" ]; then
	refuse "$foreign"
elif [ "$(cat "$config_dir/cluster-id")" != "$wanted" ]; then
	refuse "This agent was set up with $(tail -n 1 "$config_dir/cluster-id"), which cannot change. Put them back in settings.yaml."
fi
