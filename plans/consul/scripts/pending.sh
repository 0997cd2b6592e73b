#!/bin/sh
# Usage: pending.sh BINARY CONFIG_DIR DATA_DIR
# Prints "restart" or "reload" if the running agent is behind its files. The host is asked, and not
# the steps that wrote them, so that a change is not lost with a run that failed before applying it.
set -eu
binary=$1 config_dir=$2 started=$3/agent.pid loaded=/run/consul.loaded

service=/etc/default/consul
[ ! -d /run/systemd/system ] || service=/etc/systemd/system/consul.service
[ -n "$(find $loaded -newer "$started" 2>/dev/null)" ] || loaded=$started

for_restart=$(find -H "$binary" $service "$config_dir/config.json" "$config_dir/tls" -type f -cnewer "$started")
for_reload=$(find -H "$config_dir" -cnewer "$loaded")
if [ -n "$for_restart" ]; then
	echo restart
elif [ -n "$for_reload" ]; then
	echo reload
fi
