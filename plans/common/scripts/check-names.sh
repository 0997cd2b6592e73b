#!/bin/sh
# Usage: check-names.sh CERTNAME PRIMARY
set -eu

actual=$(hostname -f | tr '[:upper:]' '[:lower:]')
if [ "$actual" != "$1" ]; then
	echo "This host calls itself $actual. Its target name, $1, goes into its certificate and must be the same." >&2
	exit 1
fi
if ! getent hosts "$2" >/dev/null; then
	echo "This host cannot resolve $2." >&2
	exit 1
fi
