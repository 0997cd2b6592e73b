#!/bin/sh
# deb.sh BINARY VERSION ARCH FOLDER writes a Debian package of BINARY to FOLDER.
set -eu
binary=$1 version=$2 arch=$3 folder=$4
umask 022

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage"
"$(dirname "$0")/install.sh" "$binary" "$stage/usr"
mv "$stage/usr/share/zsh/site-functions" "$stage/usr/share/zsh/vendor-completions"
cp "$stage/usr/share/doc/starter/LICENSE" "$stage/usr/share/doc/starter/copyright"

mkdir "$stage/DEBIAN"
cat >"$stage/DEBIAN/control" <<END
Package: starter
Version: $version
Architecture: $arch
Maintainer: The starter maintainers
Installed-Size: $(du -sk "$stage/usr" | cut -f1)
Section: admin
Priority: optional
Suggests: openssh-client
Description: run infrastructure plans that resume where they failed
 Runs Terraform, SSH commands and file transfers as a durable DAG on an
 embedded Temporal server. Reads Puppet Bolt's inventories, tasks and plans.
END
dpkg-deb --root-owner-group -Zgzip -z6 --build "$stage" "$folder/starter_${version}_$arch.deb" >/dev/null
