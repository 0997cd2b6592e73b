#!/bin/sh
# Usage, on the primary: restore.sh FOLDER, with PASSPHRASE in the environment
# Restores what backup.sh made. It changes nothing until the archive has proved whole.
set -eu
export HOME=/root LANG=C.UTF-8
cd "$1"

sha256sum --check checksum

work=$(mktemp -d "$1.XXXXXX")
trap 'rm -rf "$work"' EXIT
openssl enc -d -aes-256-cbc -pbkdf2 -pass env:PASSPHRASE -in archive.enc -out "$work/archive"
tar -xf "$work/archive" -C "$work" pe.tgz
chown pe-postgres "$work"

/opt/puppetlabs/bin/puppet-backup restore "$work/pe.tgz" --force
tar -xpf "$work/archive" -C /etc/puppetlabs console-services orchestration-services
systemctl restart pe-console-services pe-orchestration-services
