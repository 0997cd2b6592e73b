#!/bin/sh
# Usage, with CD4PE_URL, CD4PE_CA and a login request in CD4PE_LOGIN, and any body on stdin:
#   cd4pe.sh sign-up              unless the login works
#   cd4pe.sh get PATH
#   cd4pe.sh create PATH PROBE    unless a GET of PROBE finds it
#   cd4pe.sh once PATH NAME       unless this script has posted NAME before; for what cannot be probed
# Nothing here is safe to create twice. Each call logs in afresh, since sessions expire.
set -eu
login=$CD4PE_LOGIN posted=/opt/cd4pe-bolt/posted
unset CD4PE_LOGIN

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

request() {
	path=$1
	shift
	: >"$work/answer"
	status=$(curl -sS --cacert "$CD4PE_CA" -b "$work/cookies" -c "$work/cookies" \
		-H 'Content-Type: application/json' -o "$work/answer" -w '%{http_code}' "$@" "$CD4PE_URL/$path")
}

expect() {
	case " $* " in
	*" $status "*) ;;
	*) echo "$path: HTTP $status $(cat "$work/answer")" >&2 && exit 1 ;;
	esac
}

create() {
	request "$1" --data-binary @-
	expect 200
	echo created >&2
}

# It answers 500 while it warms up.
printf %s "$login" >"$work/login"
request login --retry 20 --retry-delay 15 --retry-connrefused --data-binary "@$work/login"
if [ "$1 $status" = "sign-up 401" ]; then
	create signup
fi
expect 200

case $1 in
get)
	request "$2"
	expect 200
	cat "$work/answer"
	;;
create)
	request "$3"
	expect 200 400 403 404
	[ "$status" = 200 ] || create "$2"
	;;
once)
	grep -sqxF "$3" $posted || { create "$2"; echo "$3" >>$posted; }
	;;
esac
