#!/bin/sh
# Usage, on the balancer: pool.sh drain|ready|idle|up|spared SERVER
# drain and ready change a compiler's state. The others succeed if it has no connections,
# if it passes its health check, and if another compiler can take its place.
set -eu
action=$1 server=$2

ask() {
	echo "$1" | socat stdio /run/haproxy/admin.sock
}

# holds CONDITION COMPLAINT: whether any server meets a condition on the columns of `show stat`.
holds() {
	ask 'show stat -1 4 -1' | awk -F, -v server="$server" -v complaint="$2" "
		{ pool = \$1; name = \$2; connections = \$5; healthy = \$18 ~ /^UP/ && \$37 ~ /L7OK/ }
		$1 { found = 1 }
		END { if (!found) print complaint > \"/dev/stderr\"; exit !found }"
}

case $action in
drain | ready)
	answer=$(ask "set server compilers/$server state $action")
	[ -z "$answer" ] || { echo "$answer" >&2 && exit 1; }
	;;
idle) holds 'name == server && connections == 0' "$server still has connections" ;;
up) holds 'name == server && healthy' "$server does not pass the balancer's health check" ;;
spared) holds 'pool == "compilers" && name != server && healthy' "No compiler other than $server is healthy" ;;
*) echo "Unknown action: $action" >&2 && exit 2 ;;
esac
