# shellcheck shell=sh disable=SC2015,SC2034,SC2094,SC2154,SC3067
# Root's work in a folder where another user may put a link in place of any name, at any moment. So a name is
# opened first, the kernel is then asked what was opened, and the name is not used again. This needs Linux.

_replaced_meanwhile() {
	echo 'another user has replaced a file or folder there during the upload' && false
}

# _leads_to LINK PATH checks a link of /proc.
_leads_to() {
	[ "$(readlink "$1" && echo .)" = "$2$_newline." ] || _replaced_meanwhile
}

# _visit FOLDER goes to a folder, unless a link leads there. A relative name starts with a dot.
_visit() {
	cd -P . || return
	case $1 in .) return ;; /*) ;; *) set -- "${PWD%/}/${1#./}" ;; esac
	cd -P "$1" && _leads_to /proc/self/cwd "$1"
}

# _enter STAGE PROOF goes to a staging folder, and not to another that has been given its name. It is ours and
# private, and holds the folder PROOF or, if that is not given, nothing.
_enter() {
	_visit "$1" || return
	[ -O . ] && _closed . && [ -d "./$2" ] && { [ -n "$2" ] || [ -z "$(ls -A)" ]; } || _replaced_meanwhile
}

# _pinned FILE COMMAND... runs the command with one more argument, which is the file that has that real path.
_pinned() {
	{ _leads_to /proc/self/fd/8 "$1" && shift && "$@" /proc/self/fd/8; } 8<"$1"
}

# _chmod MODE ./NAME... follows no link, as chmod would.
_chmod() {
	_mode=$1
	shift
	for _name in "$@"; do _pinned "${PWD%/}/${_name#./}" chmod "$_mode" || return; done
}
