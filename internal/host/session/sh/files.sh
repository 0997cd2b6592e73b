# shellcheck shell=sh disable=SC2034,SC2086,SC2094,SC2154
# Listing and receiving files.

# _stat PATH... lists mode, owner, group, size, link count, device, inode, change time and name. No name holds the "//" that ends each.
if [ -e /proc/self/stat ]; then
	_stat_flag=-c _stat_format='%f %u %g %s %h %d %i %.9Z %n//' _sha256=sha256sum
else
	_stat_flag=-f _stat_format='%Xp %u %g %z %l %d %i %c %N//' _sha256='shasum -a 256'
fi
_stat() {
	stat $_stat_flag "$_stat_format" "$@"
}

_stat_tree() {
	find . -exec stat $_stat_flag "$_stat_format" {} +
}

# _give_to_home FOLDER NAME... gives names in a folder to the user whose home it lies in, if there is one
# and we are root. A home counts only if its user owns it, and only the folder's place on the disk counts, so a link
# from a home to /etc gives nothing away. No process is started below folders that are all root's.
# shellcheck disable=SC3013,SC3067
_give_to_home() (
	[ -O / ] || exit 0
	cd -P "$1" && shift || exit
	_folder=.
	until [ "$_folder" -ef "$_folder/.." ]; do
		if [ ! -O "$_folder" ] && _user=$(stat -c %U "$_folder" 2>/dev/null) && _find_home "$_user" && [ "$_home" -ef "$_folder" ]; then
			# Below a set-group-id folder they have the right group already.
			[ -g . ] || _user=$_user:$(id -g "$_user")
			exec chown -h "$_user" "$@"
		fi
		_folder=$_folder/..
	done
)

# _make_folder PATH is mkdir -p for a clean, absolute path, with _give_to_home for each folder that it makes.
_make_folder() {
	if [ ! -e "${1%/*}/" ] && [ -n "${1%/*}" ]; then _make_folder "${1%/*}" || return; fi
	mkdir -p "$1" && _give_to_home "$1" .
}

# _sweep PREFIX removes what shells that have died were staging.
_sweep() {
	for _entry in "$1".*; do
		_owner=${_entry#"$1".}
		if { [ -f "$_entry" ] || _ours "$_entry"; } && ! _lives "${_owner%%.*}"; then rm -rf "$_entry" 2>/dev/null; fi
	done
}

# _stage PREFIX NAME makes a private folder for files on their way in.
_stage() {
	_sweep "$1"
	mkdir -m 700 "$1.$2" || return
	# BusyBox's mkdir drops the bit by which new files get the folder's group, and only a member of
	# that group could set it again. mktemp keeps it.
	if [ -g "${1%/*}/" ] && [ ! -g "$1.$2" ]; then rmdir "$1.$2" && mv "$(mktemp -d "$1.$2.XXXXXX")" "$1.$2"; fi
}

# _take SIZE copies that much. head does so 8 KB at a time, so dd is worth asking for a large stream.
_take() {
	if [ "$1" -gt 8000000 ] && dd iflag=fullblock,count_bytes status=none count=0 </dev/null 2>/dev/null; then
		dd iflag=fullblock,count_bytes status=none count="$1" bs=65536
	else
		head -c "$1"
	fi
}

# _unpack SIZE... asks for each part of an archive, and takes exactly that much of our input whatever
# becomes of tar, so that no data is ever read as a request. It says nothing else until the end.
_unpack() {
	for _size in "$@"; do
		_end 0 >&3
		_take "$_size" || exit
	done | (
		# Only GNU tar reads this variable. Its own records are 10 KB, which costs many more calls.
		export TAR_OPTIONS='-b 128'
		# Modes are left as the system makes them, as cp leaves them, so that a default ACL applies.
		umask 0
		_said=$(tar --no-same-permissions -xomf - 2>&1)
		_code=$?
		# A BusyBox that was built without long options has read nothing yet.
		case $_said in 'tar: invalid option'* | 'tar: unrecognized option'*)
			_said=$(tar -xomf - 2>&1)
			_code=$?
			;;
		esac
		cat >/dev/null
		printf %s "$_said"
		exit $_code
	)
} 3>&1

# _append FILE TOTAL SIZE... asks for each part of a large file, and flushes one while the next comes. After a failure
# nobody knows how much of a part is unread, so the rest of our input is thrown away.
_append() {
	_file=$1 _total=$2
	shift 2
	for _size in "$@"; do
		if [ -s "$_file" ]; then sync "$_file" >/dev/null 2>&1 & fi
		_end 0
		{ _take "$_size" >>"$_file"; } 2>&1 && continue
		rm -f "$_file"
		_end 1
		cat >/dev/null
		return 1
	done
	wait
	[ "$(wc -c <"$_file")" -eq "$_total" ]
}

# _await_consent says that the files are staged, and fails unless the client then answers yes.
_await_consent() {
	_end 0
	read -r _answer && [ "$_answer" = yes ]
}

# _end_upload STATUS ends the shell after a failure, in case some of the data is still unread.
_end_upload() {
	_end "$1"
	[ "$1" = 0 ] || exit
}

# _stream COMMAND replies with the command's output, and then with its error messages.
_stream() {
	{ _said=$(eval "$1" 2>&1 >&3); } 3>&1
	_end $?
	printf %s "$_said"
	_end 0
}
