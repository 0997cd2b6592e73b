#!/bin/sh
# Usage: demo.sh up|down
# Builds plans/puppet on lab machines, from a copy in .demo, or tears it down.
set -eu
cd "$(dirname "$0")/.."

if [ "$(id -u)" != 0 ]; then
	echo "Lab machines are namespaces, which need root."
	exec sudo env PATH="$PATH" "$0" "$@"
fi
export STARTER_HOME="$PWD/.demo/state"

case $1 in
up)
	[ -d .demo/puppet ] || bin/starter init puppet .demo >/dev/null
	bin/starter run .demo/puppet
	echo
	bin/starter logs --step estate/run_agents/puppet
	ssh_config=$(terraform -chdir=.demo/puppet/terraform output -raw folder)/ssh_config
	cat <<-END

		The estate is up, and the agent got its catalog through the balancer. As root, in this folder:

		  export STARTER_HOME=$STARTER_HOME PATH=$PWD/bin:$PWD/.tools/bin:\$PATH
		  starter status                                  # every step and host
		  starter ui                                      # the run in Temporal's web UI
		  starter run .demo/puppet/rolling_restart.yaml   # .demo/puppet/README.md lists more
		  ssh -F $ssh_config agent-1 sudo puppet agent -t

		To tear it down: make demo-down
	END
	;;
down)
	[ -d .demo ] || exit 0
	bin/starter run .demo/puppet/destroy.yaml --auto-approve
	bin/starter server stop
	rm -rf .demo
	;;
esac
