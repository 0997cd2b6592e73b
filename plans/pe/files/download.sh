#!/bin/sh
# Usage: download.sh URL SHA256 FOLDER
# Unpacks a tarball into FOLDER, which appears only when it is whole and has that checksum.
set -eu
url=$1 checksum=$2 folder=$3

install -d -m 755 "${folder%/*}"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT

curl -fsSL --retry 3 -o "$work/tarball" "$url"
echo "$checksum  $work/tarball" | sha256sum --check --status || {
	echo "$url does not have the sha256 that is in settings.yaml." >&2
	exit 1
}
mkdir "$work/unpacked"
tar -xzf "$work/tarball" -C "$work/unpacked" --strip-components=1 --no-same-owner
mv "$work/unpacked" "$folder"
