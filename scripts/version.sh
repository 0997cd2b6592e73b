#!/bin/sh
# Prints the version of this checkout, in a form that Debian takes too: the latest tag without its
# "v", or 0.0.0, and then how far it has come since. In 1.0.0-rc1 the dash becomes ~, so that it
# sorts before 1.0.0.
cd "$(dirname "$0")/.." || exit
if described=$(git describe --tags --match 'v[0-9]*' 2>/dev/null); then
	echo "${described#v}" | sed -e 's/-\([0-9]*\)-g\([0-9a-f]*\)$/+\1.g\2/' -e 's/-/~/g'
elif commit=$(git rev-parse --short HEAD 2>/dev/null); then
	echo "0.0.0+$(git rev-list --count HEAD).g$commit"
else
	echo 0.0.0
fi
