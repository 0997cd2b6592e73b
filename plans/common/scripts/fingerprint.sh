#!/bin/sh
# Prints the fingerprint of this host's certificate, or else of its request, or else "none".
set -eu
PATH=$PATH:/opt/puppetlabs/bin

if output=$(puppet agent --fingerprint --color false 2>&1); then
	echo "$output" | grep -Eo '([0-9A-F]{2}:){31}[0-9A-F]{2}'
	exit
fi
case $output in
*"Fingerprint asked but"*) echo none ;;
*) echo "$output" >&2 && exit 1 ;;
esac
