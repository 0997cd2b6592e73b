# shellcheck shell=sh disable=SC2034,SC2086,SC2094,SC2154
# Finding the journal, and removing from it.

# _ours FOLDER accepts only a folder that no other user can have made or pointed elsewhere.
_ours() {
	# shellcheck disable=SC3067
	[ -d "$1" ] && [ ! -h "$1" ] && [ -O "$1" ]
}

_closed() {
	case $(ls -ld "$1") in drwx--[-S]---*) ;; *) return 1 ;; esac
}

# _find_journal sets _journal to this user's journal, if there is one.
_find_journal() {
	if [ -n "$_chosen" ]; then
		_ours "$_chosen" && _journal=$_chosen
		return
	fi
	_ours "$HOME/.starter-journal" && _journal=$HOME/.starter-journal && return
	for _folder in /var/tmp/.starter-journal.*; do
		_ours "$_folder" && _closed "$_folder" && _journal=$_folder && return
	done
	return 1
}

# _open_journal makes a journal only if none exists, so that every shell of a user finds the same.
# The first line of its index gives it an identity, taken from the request's random mark.
_open_journal() {
	_ours "$_journal" || _find_journal || _make_journal || return
	[ -s "$_journal/.index" ] || echo "journal 1 ${_mark#?} ." >>"$_journal/.index"
}

_make_journal() {
	if [ -n "$_chosen" ]; then
		mkdir -p "$_chosen"
		_find_journal
		return
	fi
	if _ours "$HOME/." && case $(ls -ld "$HOME/.") in d????-??-*) ;; *) false ;; esac; then
		mkdir -m 700 "$HOME/.starter-journal" 2>/dev/null
	fi
	_find_journal && return
	_stem=/var/tmp/.starter-journal.$(id -u) _number=0
	while [ -e "$_stem.$_number" ] || [ -h "$_stem.$_number" ]; do
		_find_journal && return
		_number=$((_number + 1))
	done
	mkdir -m 700 "$_stem.$_number"
	_find_journal
}

_read_identity() {
	_identity=''
	read -r _ _ _identity _ <"$_journal/.index"
} 2>/dev/null

# _describe_journal prints the journal's identity, its folder, and then each mark's name and text.
_describe_journal() {
	_read_identity
	printf '%s\n' "$_identity" "$_journal"
	for _entry in "$_journal"/.mark.*; do
		if IFS='' read -r _line <"$_entry"; then printf '%s\n' "${_entry##*/.mark.} $_line"; fi
	done
}

# A notice is an empty file that tells all users the name of a mark. Anybody can make one, so none is ever opened.
_notices=${STARTER_NOTICES:-/var/tmp}/.starter-notice.

_list_notices() {
	for _entry in "$_notices"*; do
		case ${_entry#"$_notices"} in *[!A-Za-z0-9_-]*) continue ;; esac
		_poster=other
		# shellcheck disable=SC3067
		if [ ! -h "$_entry" ] && [ -O "$_entry" ]; then _poster=own; fi
		echo "$_poster ${_entry#"$_notices"}"
	done
}

# _post NAME sets the sticky bit, which keeps systemd-tmpfiles from removing the notice as it ages.
_post() {
	[ -e "$_notices$1" ] || [ -h "$_notices$1" ] || (set -C && : >"$_notices$1" && exec chmod +t "$_notices$1") 2>/dev/null
	[ -f "$_notices$1" ] && return
	echo "cannot create a file in ${_notices%/*}; let all users write there, or name such a folder in the host's STARTER_NOTICES"
	return 1
}

# _set_mark NAME TEXT replaces a mark in one step and flushes it, or removes it if the text is empty.
_set_mark() {
	_open_journal || return
	if [ -z "$2" ]; then
		rm -f "$_notices$1" "$_journal/.mark.$1" 2>/dev/null || rm -f "$_journal/.mark.$1"
		return
	fi
	case $2 in *' posted') _post "$1" && set -- "$1" "$2" "$_notices$1" || return ;; esac
	printf '1 %s\n' "$2" >"$_journal/.new.$$" && mv -f "$_journal/.new.$$" "$_journal/.mark.$1" || return
	if [ $# = 2 ] && [ -e "$_notices$1" ]; then rm -f "$_notices$1" 2>/dev/null; fi
	sync "$_journal/.mark.$1" "$_journal" ${3:+"$3" "${3%/*}"} 2>/dev/null || :
}

# _note_if_lost NAME IDENTITY blocks a job that has no record, unless the journal proves that it never
# had one: this is the journal that the job was meant for, and its index does not list the job.
_note_if_lost() {
	_open_journal || return
	[ ! -s "$_journal/$1.job" ] || return 0
	_read_identity
	if [ -n "$2" ] && [ "$_identity" = "$2" ]; then
		grep -qF " $1 ." "$_journal/.index"
		[ $? != 1 ] || return 0
	fi
	_note "$1" 'lost 1 .'
}

# _forget NAME... removes the outputs of jobs. Only the shell that fills a spool empties it for
# another job; any other deletes it, so that a later job's output can be missed but never cut short.
_forget() {
	_ours "$_journal" || _find_journal || return 0
	_litter=''
	for _name in "$@"; do
		_job=$_journal/$_name
		[ -s "$_job.job" ] || continue
		if [ -d "$_job.d" ]; then _litter="$_litter ./$_name.d"; fi
		if [ "$_name" = "$_occupant" ] && [ -f "$_spool.out" ]; then
			true >"$_spool.out" && true >"$_spool.err" && echo 'forgotten .' >>"$_job.job" && _occupant=''
		else
			_read_record
			if [ -n "$_its_spool" ]; then _litter="$_litter ./$_its_spool.out ./$_its_spool.err"; fi
			echo 'forgotten .' >>"$_job.job"
		fi
	done
	[ -z "$_litter" ] || (cd "$_journal" && exec rm -rf $_litter)
}

# _prune RUN removes a run's files, which also ends any pumps whose shell was killed. Old notes of uploads go too.
_prune() {
	_find_journal || return 0
	for _fifo in "$_journal/$1".*.out.done; do
		[ -p "$_fifo" ] || continue
		_release_daemons "$1" "${_fifo%.out.done}"
		_dismantle "${_fifo%.out.done}"
	done
	find "$_journal/." ! -name . -prune \( -name "$1.*" -o \( -name '.lost.*' -o -name '.sums.*' \) -mtime +30 \) -exec rm -rf {} + || return
	if grep -qsF " $1." "$_journal/.index"; then _drop_from_index "$1" <"$_journal/.index"; fi
}

# _release_daemons RUN SPOOL stops the spool from growing with what a daemon prints, if no client has.
_release_daemons() {
	grep -lF " ${2##*/} ." "$_journal/$1".*.job | while IFS='' read -r _file; do
		_file=${_file##*/}
		_release "${_file%.job}"
	done
} 2>/dev/null

# _drop_from_index RUN keeps the first line, and then any that other shells have added meanwhile.
_drop_from_index() {
	read -r _line
	{
		printf '%s\n' "$_line" && grep -vF " $1."
		[ $? -le 1 ]
	} >"$_journal/.new.$$" && [ -s "$_journal/.new.$$" ] &&
		mv -f "$_journal/.new.$$" "$_journal/.index" && cat >>"$_journal/.index"
}
