# shellcheck shell=sh disable=SC2086,SC2094,SC2154
# The host's half of the protocol in docs/journal.md, read once by each long-lived shell.
# Comments and indentation are not sent. Nothing here is exported, so commands see none of it.

exec 2>/dev/null
# A handler, unlike an ignored signal, is not inherited by commands.
trap : PIPE
trap _tidy EXIT
_umask=$(umask)
umask 077
_journal='' _litter='' _pipes='' _setsid=setsid
command -v setsid >/dev/null || _setsid=''

# _end STATUS ends a frame of the reply.
_end() {
	printf '%s %s\n' "$_mark" "$1"
}

# _hello TOKEN describes this shell, one fact a line.
_hello() {
	_token=$1
	read -r _boot </proc/sys/kernel/random/boot_id ||
		_boot=$(sysctl -n kern.bootsessionuuid || sysctl -n kern.boottime)
	_inspect $$
	_born=$_started
	printf '%s\n' "$_boot" "$$-$_born" "$_umask" "$HOME" "$PWD"
}

# _inspect PID fails unless the process lives. It sets _parent, and _started, which tells the
# process from a later one with the same id where there is a /proc.
_inspect() {
	_started=-
	if [ -e /proc/self/stat ]; then
		read -r _line 2>/dev/null <"/proc/$1/stat" || return
		set -- ${_line##*) }
		_parent=$2 _started=${20}
		[ "$1" != Z ]
	else
		_parent=$(ps -o ppid= -p "$1")
	fi
}

# _lives PID-STARTED tells whether the shell that a file is named after is still there.
_lives() {
	_inspect "${1%%-*}" && [ "$_started" = "${1#*-}" ]
}

# _processes lists id, state, parent, group and session.
_processes() {
	if [ -e /proc/self/stat ]; then
		for _entry in /proc/[0-9]*; do
			read -r _line <"$_entry/stat" || continue
			set -- ${_line##*) }
			echo "${_entry#/proc/} $1 $2 $3 $4"
		done 2>/dev/null
	else
		ps -A -o pid= -o state= -o ppid= -o pgid=
	fi
}

# _groups LEADER lists the process groups in which a job still has a living process.
_groups() {
	_processes | while read -r _ _state _ _group _session; do
		case $_state in Z* | X*) continue ;; esac
		if [ "$_group" = "$1" ] || [ "$_session" = "$1" ]; then echo "$_group"; fi
	done | sort -u
}

# _kill LEADER STARTED succeeds once the job has no living process.
_kill() {
	# An id is not given out again while its group exists, so a stranger there means that it is over.
	if _inspect "$1" && [ "$_started" != "$2" ]; then return 0; fi
	_tries=0 _leader=$1
	# Without setsid, a long script's group is named after the first process of its pipeline.
	if [ -z "$_setsid" ] && _group=$(ps -o pgid= -p "$1"); then _leader=${_group##* }; fi
	while _living=$(_groups "$_leader") && [ -n "$_living" ]; do
		for _group in $_living; do
			if [ $_tries = 0 ]; then kill -TERM "-$_group"; fi
			if [ $_tries -ge 30 ]; then kill -KILL "-$_group"; fi
		done 2>/dev/null
		[ $((_tries += 1)) -le 80 ] || return
		sleep 0.1
	done
}

# _spawn runs $_script in a new shell and process group, in the foreground, since a background
# job would ignore SIGINT for good. The script travels in the environment, or a pipe if it is long.
_spawn() {
	[ -n "$_setsid" ] || set -m
	if [ ${#_script} -lt 30000 ]; then
		# shellcheck disable=SC2016
		STARTER_SCRIPT=$_script $_setsid /bin/sh -c 'eval "$STARTER_SCRIPT"' sh
	else
		printf '{ %s\n} </dev/null\n' "$_script" | $_setsid /bin/sh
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
_open_journal() {
	_ours "$_journal" || _find_journal && return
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

_open_pipes() {
	[ -p "$_pipes.out" ] && [ -p "$_pipes.err" ] && return
	_pipes=$_journal/.pipe.$$-$_born.$_token
	if [ -p "$_pipes.out" ] || [ -p "$_pipes.err" ]; then rm -f "$_pipes.out" "$_pipes.err"; fi
	mkfifo "$_pipes.out" "$_pipes.err"
}

# _pump copies descriptor 3 to a file. A command that wrote to the file itself could empty it by
# opening /dev/stderr, and would not notice a full disk. If the copy ends early the rest is thrown
# away, so that the writer neither blocks nor dies.
_pump() {
	cat <&3 && return
	echo 'cut .' >&7
	cat <&3 >/dev/null 7>&- 8>&- 9>&- &
	return 1
}

# _start NAME BOOT TOKEN SCRATCH claims a job, and runs $_script if the claim is the first.
_start() {
	_out='' _err='' _out_size=- _err_size=-
	if ! { _open_journal && _open_pipes && _claim "$@"; } 2>&1; then
		_end 1
		return
	fi
	_slurp "$_job.job"
	printf '%s%s %s\n' "$_text" "$_mark" 0 "$_out" "$_mark" "$_out_size" "$_err" "$_mark" "$_err_size"
}

_claim() {
	_job=$_journal/$1
	[ -s "$_job.job" ] && return
	{
		# Appending is atomic, so of several claimants exactly one finds its own line first.
		printf '%s\n' "claim 1 $2 $$ $_born $3 ." >&7 || return
		read -r _line <"$_job.job"
		if [ "$_line" = "claim 1 $2 $$ $_born $3 ." ]; then _supervise "$3" "$4" 2>/dev/null; fi
	} 7>>"$_job.job" 8>>"$_job.out" 9>>"$_job.err"
}

_supervise() {
	_pump 3<"$_pipes.out" >&8 &
	_out_pump=$!
	_pump 3<"$_pipes.err" >&9 &
	_err_pump=$!
	{
		_spawn
		printf '\036end %s' "$1" >&5
		printf '\036end %s' "$1" >&6
	} 5>"$_pipes.out" 6>"$_pipes.err"
	if _ours "$2"; then rm -rf "$2"; fi
	# A wrapper that cannot record the result must not look as if it were still at work.
	echo "exit $_code $_out_pump $_err_pump ." >&7 || exit
	# A daemon may still hold the pipes of a pump that was cut, so the next job gets new ones.
	wait $_out_pump || rm -f "$_pipes.out"
	wait $_err_pump || rm -f "$_pipes.err"
	echo 'end .' >&7
	_peek 8 "$_job.out" && _out=$_text _out_size=$_size
	_peek 9 "$_job.err" && _err=$_text _err_size=$_size
	return 0
}

# _peek DESCRIPTOR FILE reads a short output with no new process. That drops NUL bytes, which the
# client notices from the size.
_peek() {
	read -r _ _size <"/proc/self/fdinfo/$1" && [ "$_size" -le 2048 ] && _slurp "$2"
}

_slurp() {
	_text='' _line=''
	{
		while LC_ALL=C IFS='' read -r _line; do _text=$_text$_line$_newline; done
	} <"$1"
	_text=$_text$_line
}

# _note NAME LINE appends to a job's record.
_note() {
	_open_journal && printf '%s\n' "$2" >>"$_journal/$1.job"
}

# _look NAME replies with the record. Who lives is found out first, so that a wrapper that is
# reported dead has nothing more to add. An empty record may get its claim at any moment.
_look() {
	_ours "$_journal" || _find_journal || _journal=/nonexistent
	_job=$_journal/$1
	if [ -s "$_job.job" ]; then
		while read -r _kind _first _second _third _fourth _; do
			case $_kind in
			claim) set -- "$_third" "$_fourth" ;;
			pid) set -- "$_first" "$_second" ;;
			*) continue ;;
			esac
			if _inspect "$1" && [ "$_started" = "$2" ]; then printf '%s ' "$1"; fi
		done <"$_job.job"
		_slurp "$_job.job"
		printf '\n%s' "$_text"
	fi
	_end 0
}

# _fetch STREAM BLOCK SKIP COUNT replies with part of an output of the job last looked at.
_fetch() {
	if [ -s "$_job.$1" ]; then dd if="$_job.$1" bs="$2" skip="$3" count="$4"; fi
	_end $?
}

# _release WRAPPER PUMP... ends the copying that a daemon keeps alive, which frees the wrapper.
_release() {
	_wrapper=$1
	shift
	for _pump in "$@"; do
		_inspect "$_pump" && [ $_parent = "$_wrapper" ] || continue
		_processes | while read -r _child _ _parent _; do
			if [ "$_parent" = "$_pump" ]; then kill "$_child"; fi
		done
	done
	return 0
}

# _forget NAME... empties outputs at once. The empty files go in batches, to save processes.
_forget() {
	_ours "$_journal" || _find_journal || return 0
	for _name in "$@"; do
		[ -e "$_journal/$_name.job" ] || continue
		true >"$_journal/$_name.out"
		true >"$_journal/$_name.err"
		echo 'forgotten .' >>"$_journal/$_name.job"
		_litter="$_litter ./$_name.out ./$_name.err"
		if [ -d "$_journal/$_name.d" ]; then rm -rf "$_journal/$_name.d"; fi
	done
	[ ${#_litter} -lt 8000 ] || _sweep
}

_sweep() {
	(cd "$_journal" && exec rm -f $_litter "$@")
	_litter=''
}

_tidy() {
	if [ -n "$_pipes$_litter" ]; then _sweep ${_pipes:+"$_pipes.out" "$_pipes.err"}; fi
	_pipes=''
}

# _prune RUN removes a run's files, and the pipes of shells that were killed.
_prune() {
	_find_journal || return 0
	for _entry in "$_journal"/.pipe.*; do
		_owner=${_entry##*/.pipe.}
		_lives "${_owner%%.*}" || rm -f "$_entry"
	done
	find "$_journal/." ! -name . -prune -name "$1.*" -exec rm -rf {} +
}

# _stat PATH... lists mode, owner, group, size and name. No name holds the "//" that ends each.
if [ -e /proc/self/stat ]; then
	_stat_flag=-c _stat_format='%f %u %g %s %n//' _sha256=sha256sum
else
	_stat_flag=-f _stat_format='%Xp %u %g %z %N//' _sha256='shasum -a 256'
fi
_stat() {
	stat $_stat_flag "$_stat_format" "$@"
}

_stat_tree() {
	find . -exec stat $_stat_flag "$_stat_format" {} +
}

# _stage PREFIX NAME makes a private folder for files on their way in, and removes any that a shell
# which has died left beside it.
_stage() {
	for _entry in "$1".*; do
		_owner=${_entry#"$1".}
		if _ours "$_entry" && ! _lives "${_owner%%.*}"; then rm -rf "$_entry"; fi
	done
	mkdir -m 700 "$1.$2"
}

# _take SIZE copies that much. head does so 8 KB at a time, so dd is worth asking for a large stream.
_take() {
	if [ "$1" -gt 8000000 ] && dd iflag=fullblock,count_bytes count=0 </dev/null 2>/dev/null; then
		dd iflag=fullblock,count_bytes count="$1" bs=65536 2>/dev/null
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
	done | {
		# Only GNU tar reads this variable. Its own records are 10 KB, which costs many more calls.
		_said=$(umask 0 && TAR_OPTIONS='-b 128' tar -xpomf - 2>&1)
		_code=$?
		cat >/dev/null
		printf %s "$_said"
		exit $_code
	}
} 3>&1

_newline='
'
