#!/bin/sh
# Starts or stops the cluster in docker-compose.yml. Its password, key and store are in .cluster,
# and stay there when it is stopped. Any other arguments go to docker compose.
set -eu
cd "$(dirname "$0")/.."
umask 077

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

compose() {
	if command -v docker-compose >/dev/null; then
		docker-compose --env-file .cluster/compose.env "$@"
	else
		docker compose --env-file .cluster/compose.env "$@"
	fi
}

mkdir -p .cluster/store .cluster/worker/.ssh
[ -s .cluster/key ] || random >.cluster/key
[ -s .cluster/compose.env ] || printf 'POSTGRES_PASSWORD=%s\nSTARTER_USER=%s:%s\n' "$(random)" "$(id -u)" "$(id -g)" >.cluster/compose.env
here=$(pwd | sed "s/'/'\\\\''/g")
cat >.cluster/env <<END
export TEMPORAL_ADDRESS=127.0.0.1:7233
export STARTER_UI=http://127.0.0.1:8233
export STARTER_STORE='$here/.cluster/store'
export STARTER_KEY_FILE='$here/.cluster/key'
END

if [ "$*" = up ]; then
	compose up --build --detach
	echo "To use the cluster:  . .cluster/env"
	echo "Put the worker's SSH key and known_hosts in .cluster/worker/.ssh"
else
	compose "$@"
fi
