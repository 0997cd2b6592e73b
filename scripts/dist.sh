#!/bin/sh
# dist.sh VERSION OS/ARCH... writes to dist/ an archive for each platform, a Debian package for
# each Linux one, and their checksums.
set -eu
cd "$(dirname "$0")/.."
version=$1
shift
umask 022

rm -rf dist
mkdir dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for platform in "$@"; do
	os=${platform%/*} arch=${platform#*/}
	name=starter_${version}_${os}_$arch
	echo "Building $name"
	mkdir "$stage/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -gcflags=all=-dwarf=false -ldflags="-s -w -X main.version=$version" -o "$stage/$name/starter" ./cmd/starter
	scripts/papers.sh "$stage/$name/starter" "$stage/$name"
	tar -C "$stage" --owner=0 --group=0 --sort=name -czf "dist/$name.tar.gz" "$name"
	if [ "$os" = linux ]; then scripts/deb.sh "$stage/$name/starter" "$version" "$arch" dist; fi
done
(cd dist && sha256sum -- * >SHA256SUMS)
