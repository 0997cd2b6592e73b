# shellcheck shell=sh
# _overwrite OLD_SIZE NEW_SIZE STAGED FILE writes a file in place. The file grows first and is never
# emptied, so a full disk leaves its old content whole.
_overwrite() {
	if [ "$2" -gt "$1" ] && ! tail -c "+$(($1 + 1))" "$3" >>"$4"; then
		dd if=/dev/null of="$4" bs=1 seek="$1" 2>/dev/null
		return 1
	fi
	_said=$(dd if="$3" of="$4" bs=65536 conv=notrunc 2>&1 && dd if=/dev/null of="$4" bs=1 seek="$2" 2>&1) && return
	printf '%s\n' "$_said" | grep '^dd'
	return 1
}
