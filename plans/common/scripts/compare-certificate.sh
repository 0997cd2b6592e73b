#!/bin/sh
# Usage, on the CA: compare-certificate.sh CERTNAME FINGERPRINT|none reissue|refuse
# Compares what a host holds with what the CA holds, and prints "signed", "requested" or "new".
set -eu
PATH=$PATH:/opt/puppetlabs/bin
name=$1 held=$2 on_conflict=$3

conflict() {
	[ "$on_conflict" != reissue ] || return 0
	echo "$1 To replace it, run the plan with reissue=true." >&2
	exit 1
}

# Somebody shut this very machine out, which reissuing for rebuilt hosts must not undo.
stay_revoked() {
	echo "The certificate of $name has been revoked. Leave the host out, or to admit it again, run" \
		"\`puppetserver ca clean --certname $name\` on the CA, and then the plan with reissue=true." >&2
	exit 1
}

# The command also fails for a name that it does not know, so its answer is what counts.
record=$(puppetserver ca list --certname "$name" --format json) || true
case $record in
*'"missing"'*)
	[ "$held" = none ] || conflict "$name holds a certificate or request that this CA does not know."
	;;
*'"fingerprint"'*)
	state=$(echo "$record" | sed -n 's/.*"state": *"\([a-z]*\)".*/\1/p')
	if echo "$record" | grep -qF "\"$held\""; then
		[ "$state" != revoked ] || stay_revoked
		echo "$state"
		exit
	fi
	conflict "The CA has a $state certificate for $name that the host cannot use: another machine has, or had, this name."
	# 24 says that it has removed a request, which there was no need to revoke.
	puppetserver ca clean --certname "$name" >&2 || [ $? = 24 ]
	;;
*)
	echo "The CA gave no answer about $name. $record" >&2
	exit 1
	;;
esac
echo new
