#!/bin/sh
# install.sh BINARY PREFIX puts the program, its shell completions, the plan schema and the manual
# under PREFIX. What is generated comes from bin/starter, since BINARY may be for another machine.
set -eu
root=$(dirname "$0")/..
binary=$1 share=$2/share
umask 022

mkdir -p "$2/bin" "$share/starter" \
	"$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"
install -m 755 "$binary" "$2/bin/starter"
"$root/bin/starter" completion bash >"$share/bash-completion/completions/starter"
"$root/bin/starter" completion zsh >"$share/zsh/site-functions/_starter"
"$root/bin/starter" completion fish >"$share/fish/vendor_completions.d/starter.fish"
"$root/bin/starter" schema >"$share/starter/plan.schema.json"
"$root/scripts/papers.sh" "$binary" "$share/doc/starter"
