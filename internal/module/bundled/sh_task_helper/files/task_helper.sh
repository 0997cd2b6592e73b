#!/bin/sh
# What the bundled tasks share. A task's result is all that goes to its standard output.
set -fu
export LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"

has() { command -v "$1" >/dev/null 2>&1; }

# json TEXT prints a JSON string. Control characters become spaces.
json() { printf '"%s"' "$(printf '%s' "$1" | tr '\001-\037' '[ *]' | sed 's/["\\]/\\&/g')"; }

# result KEY TEXT... prints an object of strings, and ends the task.
result() {
	separator='{'
	while [ $# -gt 1 ]; do
		printf '%s"%s":%s' "$separator" "$1" "$(json "$2")"
		separator=,
		shift 2
	done
	echo '}'
	exit 0
}

# fail MESSAGE ends the task. It must not be called in a subshell.
fail() {
	module=${PT__task:-task}
	printf '{"_error":{"kind":"%s/error","msg":%s,"details":{}}}\n' "${module%%::*}" "$(json "$1")"
	exit 1
}

# said holds the output of the last command that was tried. The task's folder is private, and is removed afterwards.
said=${PT__installdir:?}/said

# try COMMAND... shows a command's output on standard error as it comes, and keeps it in $said.
try() {
	{
		"$@" 2>&1 </dev/null
		echo $? >"$said.status"
	} | tee "$said" >&2
	[ "$(cat "$said.status")" = 0 ]
}

# try_quietly is try for a command that may leave a daemon behind, which would hold a pipe open.
try_quietly() {
	"$@" >"$said" 2>&1 </dev/null
	set -- $?
	cat "$said" >&2
	return "$1"
}

# give_up WHAT fails with the reason that the last command gave.
give_up() {
	reason=$(grep -i -E '^(E|error|problem)[: ]' "$said" | head -n 1)
	[ -n "$reason" ] || reason=$(grep . "$said" | tail -n 1)
	reason=$(printf '%s' "$reason" | tr -cd '\040-\176')
	[ "$(id -u)" = 0 ] || reason="$reason (it ran as $(id -un), not root)"
	fail "cannot $1${reason:+: $reason}"
}
