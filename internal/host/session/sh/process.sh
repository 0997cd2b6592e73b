# shellcheck shell=sh disable=SC2034,SC2086,SC2094,SC2154
# Starting, finding and killing processes.

_setsid=setsid
command -v setsid >/dev/null || _setsid=''

# _inspect PID fails unless the process lives. It sets _its_group, and _started, which tells the
# process from a later one with the same id where there is a /proc.
_inspect() {
	_started=-
	[ -n "$1" ] || return
	if [ -e /proc/self/stat ]; then
		read -r _line 2>/dev/null <"/proc/$1/stat" || return
		set -- ${_line##*\) }
		_its_group=$3 _started=${20}
		[ "$1" != Z ]
	else
		_its_group=$(ps -o pgid= -p "$1")
	fi
}

# _lives PID-STARTED tells whether that very process is still there.
_lives() {
	_inspect "${1%%-*}" && [ "$_started" = "${1#*-}" ]
}

# _processes lists id, state, parent, group and session.
_processes() {
	if [ -e /proc/self/stat ]; then
		for _entry in /proc/[0-9]*; do
			read -r _line <"$_entry/stat" || continue
			set -- ${_line##*\) }
			echo "${_entry#/proc/} $1 $2 $3 $4"
		done 2>/dev/null
	else
		ps -A -o pid= -o state= -o ppid= -o pgid=
	fi
}

# _spawn runs $_script in a new shell and process group, in the foreground, since a background
# job would ignore SIGINT for good. The script travels in the environment, or a pipe if it is long.
# A Korn shell passes on only the descriptors that a command names.
_spawn() {
	[ -n "$_setsid" ] || set -m
	if [ ${#_script} -lt 30000 ]; then
		# shellcheck disable=SC2016
		STARTER_SCRIPT=$_script $_setsid /bin/sh -c 'eval "$STARTER_SCRIPT"' sh 5>&5 6>&6 7>&7
	else
		printf '{ %s\n} </dev/null\n' "$_script" | $_setsid /bin/sh 5>&5 6>&6 7>&7
	fi </dev/null >/dev/null 2>&1
	_code=$?
	set +m
	_script=''
}

# _check runs $_script with no journal. The pipe keeps a daemon's later output out of the replies.
_check() {
	{
		_spawn 5>&1 6>&1 7>&1
		_end $_code
	} | cat
	_end 0
}

# _check_quietly is _check for a script whose output nobody wants, which needs no pipe.
_check_quietly() {
	_spawn 7>&1 5>/dev/null 6>/dev/null
	_end $_code
	_end 0
}
