#!/bin/sh
# Usage, on the balancer: pool.sh drain|ready|idle|up|spared SERVER
# drain and ready change a compiler's state. The others succeed if it has no connections,
# if it passes its health check, and if another compiler can take its place.
set -eu
action=$1 server=$2

ask() {
	echo "$1" | socat stdio /run/haproxy/admin.sock
}

fail() {
	echo "$1" >&2
	exit 1
}

# any CONDITION: whether some server meets a condition on the columns of `show stat`.
any() {
	echo "$stats" | awk -F, -v server="$server" '
		{ pool = $1; name = $2; connections = $5; healthy = $18 ~ /^UP/ && $37 ~ /L7OK/ }
		'"$1"' { found = 1 }
		END { exit !found }'
}

stats=$(ask 'show stat -1 4 -1')
case $action in
drain | ready)
	answer=$(ask "set server compilers/$server state $action")
	case $action:$answer in
	*: | "drain:No such server"*) ;;
	*) fail "$answer" ;;
	esac
	;;
idle) ! any 'name == server && connections > 0' || fail "$server still has connections" ;;
up) any 'name == server && healthy' || fail "$server does not pass the balancer's health check" ;;
spared) any 'pool == "compilers" && name != server && healthy' || fail "No compiler other than $server is healthy" ;;
*) fail "Unknown action: $action" ;;
esac
