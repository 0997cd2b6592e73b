#!/bin/sh
# What the bundled tasks share. A task's result is all that goes to its standard output.
set -fu
export LC_ALL=C PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"

has() { command -v "$1" >/dev/null 2>&1; }

# checking is true if a task that says "compares" must only report what it would change.
checking() { [ "${PT__check-}" = true ]; }

# json TEXT prints a JSON string. Control characters become spaces.
json() {
	case $1 in
	*[!A-Za-z0-9\ ._+:~-]*) printf '"%s"' "$(printf '%s' "$1" | tr '\001-\037' '[ *]' | sed 's/["\\]/\\&/g')" ;;
	*) printf '"%s"' "$1" ;; # most text needs no escapes, and so no processes
	esac
}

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

# try COMMAND... keeps a command's output in $said, and copies it to standard error as it comes. It
# uses no pipe, which a daemon that the command leaves behind would hold open.
try() {
	rm -f "$said" && : >"$said" && exec 3<"$said"
	while sleep 1 >/dev/null 2>&1 && [ -e "$said" ]; do cat <&3; done >&2 &
	"$@" >>"$said" 2>&1 </dev/null 3<&-
	exit_status=$?
	kill $! 2>/dev/null
	cat <&3 >&2
	return $exit_status
}

# give_up WHAT fails with the reason that the last command gave.
give_up() {
	reason=$(grep -i -E '^(E|error|problem)[: ]' "$said" | head -n 1)
	[ -n "$reason" ] || reason=$(grep . "$said" | tail -n 1)
	reason=$(printf '%s' "$reason" | tr -cd '\040-\176')
	[ "$(id -u)" = 0 ] || reason="$reason (it ran as $(id -un), not root)"
	fail "cannot $1${reason:+: $reason}"
}
