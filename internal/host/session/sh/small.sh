# shellcheck shell=sh disable=SC2034,SC2086,SC2154,SC3045,SC3066,SC3067
# Comparing and writing small files with few processes. This needs Linux. Whatever it declines is done by files.sh.

# _glance FORMAT PATH... prints a line with a letter for each path: f for a file, m if it is missing, and o for any
# other case. Each file's stat and hash follow. Hashing is given up after a second, since a file may be huge.
_glance() {
	_format=$1
	shift
	for _file in "$@"; do
		shift
		if [ -h "$_file" ] || [ ! -e /proc/self/stat ]; then
			printf o
		elif [ -f "$_file" ]; then
			printf f && set -- "$@" "$_file"
		elif [ ! -e "$_file" ] && [ -d "${_file%/*}/." ]; then
			printf m
		else
			printf o
		fi
	done
	echo
	[ $# = 0 ] || { stat -c "$_format" "$@" && (ulimit -t 1 && exec sha256sum "$@"); } 2>/dev/null
	return 0
}

# _put FILE PREFIX SUFFIX UMASK MODE PREPARE writes $_content to PREFIX.SUFFIX, renames that, prints "installed" and
# flushes. The new file gets another mode than MODE if the folder has a default ACL, and is then given up while it is empty.
# The shell text PREPARE reaches it only through its descriptor, since another user may replace its name with a link.
# A Korn shell would show the content in the command line of printf.
_put() {
	[ -z "$KSH_VERSION" ] && [ -n "$_journal" ] && [ -e /proc/self/stat ] && [ -w "${1%/*}/" ] || return
	_sweep "$2"
	umask $4 && set -C
	{
		# A client that has lost this shell leaves that file, and then removes ours. So a late request installs nothing.
		[ ! -e "$_journal/.lost.$$-$_born" ] && [ "$(stat -Lc %a /proc/self/fd/8)" = $5 ] && eval "$6" && printf %s "$_content" >&8
	} 8>"$2.$3" && mv -fT "$2.$3" "$1"
	_code=$?
	umask 077 && set +C
	if [ $_code = 0 ]; then printf installed && sync "$1" "${1%/*}/"; else rm -f "$2.$3" && false; fi
} 2>/dev/null

# _inherit FILE gives the new file of _put the owner, mode, ACL and extended attributes of the old one. cp would
# silently keep neither another user's ownership nor, through a descriptor, an SELinux label.
_inherit() {
	[ -O / ] || { [ -O "$1" ] && [ -G "$1" ]; } && [ ! -e /sys/fs/selinux/enforce ] &&
		cp -P --attributes-only --preserve=all --no-preserve=timestamps,links "$1" /proc/self/fd/8
}
