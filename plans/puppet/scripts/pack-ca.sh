#!/bin/bash
# Usage: PASSPHRASE=... pack-ca.sh FILE
# The file is a line that names its format, then an encrypted tar.gz, whose checksum shows damage.
set -euo pipefail
umask 077

test -f /etc/puppet/puppetserver/ca/ca_key.pem || { echo "This host is not the CA." >&2 && exit 1; }
{
	echo 'puppet-ca backup 1'
	tar -C /etc/puppet/puppetserver -cz ca | openssl enc -aes-256-cbc -pbkdf2 -iter 600000 -pass env:PASSPHRASE
} >"$1"
