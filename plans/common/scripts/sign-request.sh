#!/bin/sh
# Usage, on the CA: sign-request.sh CERTNAME FINGERPRINT ALT_NAME,...
# Signs the waiting request, if it has this fingerprint and asks for no other names.
set -euf
PATH=$PATH:/opt/puppetlabs/bin
name=$1 fingerprint=$2 allowed=",$1,$3,"

refuse() {
	echo "Not signing for $name: $1" >&2
	exit 1
}

record=$(puppetserver ca list --certname "$name" --format json) || refuse "no request is waiting. $record"
# An earlier attempt has signed it. The host refuses a certificate that is not for its own key.
case $record in '{"signed"'*) exit 0 ;; esac
echo "$record" | grep -qF "\"$fingerprint\"" || refuse "the waiting request is not the host's own, whose fingerprint is $fingerprint. $record"
for asked in $(echo "$record" | grep -Eo '"(DNS|IP):[^"]*"' | tr -d '"'); do
	case $allowed in
	*",${asked#DNS:},"*) ;;
	*) refuse "it also asks for the name $asked" ;;
	esac
done
puppetserver ca sign --certname "$name"
