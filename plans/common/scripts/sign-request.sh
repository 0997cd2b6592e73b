#!/bin/sh
# Usage, on the CA: sign-request.sh CERTNAME FINGERPRINT EXTENSIONS [ALT_NAME...]
# Signs the waiting request, if it has this fingerprint and asks for exactly these further names and
# authorization extensions, which are a JSON object. Either would let a host pose as a server or act as an admin.
set -eu
PATH=$PATH:/opt/puppetlabs/bin
name=$1 fingerprint=$2 extensions=$3
shift 3

refuse() {
	printf 'Not signing for %s: %s\n%s\n' "$name" "$1" "$record" >&2
	exit 1
}

further_names() { grep -vxF -e "DNS:$name" -e DNS: | sort -u | paste -sd ' ' -; }

record=$(puppetserver ca list --certname "$name" --format json) || refuse "no request is waiting."
case $record in
# An earlier attempt has signed it. The host refuses a certificate that is not for its own key.
'{"signed"'*) exit 0 ;;
*"\"$fingerprint\""*) ;;
*) refuse "the waiting request is not the host's own, whose fingerprint is $fingerprint." ;;
esac

remedy="Correct puppet.conf and csr_attributes.yaml on the host, or remove an agent that it had before. Then run \`puppet ssl clean\` there, and the plan with reissue=true."
asked=$(printf %s "$record" | grep -Eo '"(DNS|IP):[^"]*"' | tr -d '"' | further_names)
wanted=$(printf 'DNS:%s\n' "$@" | further_names)
[ "$asked" = "$wanted" ] || refuse "it asks for the further names [$asked], and not [$wanted]. $remedy"
case $record in
*"\"authorization_extensions\":$extensions"*) ;;
*) refuse "it asks for other authorization extensions than $extensions. $remedy" ;;
esac
puppetserver ca sign --certname "$name"
