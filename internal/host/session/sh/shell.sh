# shellcheck shell=sh disable=SC2034,SC2086,SC2094,SC2154
# The files of this folder are the host's half of docs/internals/journal.md, read once by each long-lived shell.
# Comments and indentation are not sent. Nothing is exported, so commands see none of it.

exec 2>/dev/null
# A handler, unlike an ignored signal, is not inherited by commands.
trap : PIPE
trap _stop_pumps EXIT
_journal='' _chosen='' _spool='' _occupant='' _newline='
'

# _end STATUS ends a frame of the reply.
_end() {
	printf '%s %s\n' "$_mark" "$1"
}

# _hello is the first request. It describes this shell, one fact a line, and makes the shell's files private.
# It fails in ksh93, under which jobs hang.
_hello() {
	case $KSH_VERSION in Version*) return 1 ;; esac
	read -r _boot </proc/sys/kernel/random/boot_id ||
		_boot=$(sysctl -n kern.bootsessionuuid || sysctl -n kern.boottime)
	_inspect $$
	_born=$_started
	printf '%s\n' "$_boot" "$$-$_born" "$HOME" "$PWD"
	umask
	umask 077
}

# _slurp FILE sets _text with no new process. That drops NUL bytes.
_slurp() {
	_text='' _line=''
	{
		while LC_ALL=C IFS='' read -r _line; do _text=$_text$_line$_newline; done
	} <"$1"
	_text=$_text$_line
}

# _find_home USER sets _home, with no new process. Only a plain name may follow a tilde unquoted.
_find_home() {
	case $1 in '' | *[!A-Za-z0-9_.-]*) return 1 ;; esac
	eval "_home=~$1"
	case $_home in /*) ;; *) return 1 ;; esac
}

# _become USER settles a shell that was started as another user. Not every run-as command sets HOME.
_become() {
	if _find_home "$1"; then export HOME="$_home"; fi
	cd "$HOME" || cd / || return
}
