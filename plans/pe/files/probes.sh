#!/bin/sh
# Usage: probes.sh refuse|accept RANGE,...
# Refuses new connections to Puppet Server from the balancer. Open ones go on, and a reboot ends it.
set -eu
action=$1
set -- INPUT -p tcp --syn --dport 8140 -s "$2" -j REJECT --reject-with tcp-reset

if iptables -C "$@" 2>/dev/null; then
	[ "$action" = refuse ] || iptables -D "$@"
else
	[ "$action" = accept ] || iptables -I "$@"
fi
