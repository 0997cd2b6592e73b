#!/bin/sh
# shellcheck source=../../sh_task_helper/files/task_helper.sh
. "${PT__installdir:?}/sh_task_helper/files/task_helper.sh"
# shellcheck source=../../package/files/manager.sh
. "$PT__installdir/package/files/manager.sh"

packages=${PT_names-} wanted=${PT_version-} options=${PT_options-} due='' changes='' doubt=''
check_version "$wanted"
use_manager
for package in $packages; do check_name "$package"; done
# shellcheck disable=SC2086 # one word per package
found=$(versions_of $packages)
for entry in $found; do
	package=${entry%%=*} now=${entry#*=}
	case ${PT_state:?} in
	present)
		is_version "$now" "$wanted" && continue
		change="install${wanted:+ $wanted}"
		case $package in /*) change='' doubt='a check does not look inside the file of a package' ;; esac
		;;
	absent)
		leaves_traces "$package" || continue
		change=remove
		;;
	latest)
		change=
		if checking; then
			doubt='the package lists on the host have no newer version, but a run would refresh them'
			[ -n "$now" ] || change=install
			[ -n "$change" ] || ! has_upgrade "$package" || change=upgrade
		fi
		;;
	esac
	due="$due $package"
	# check_name and check_version have left nothing to escape.
	[ -z "$change" ] || changes="$changes,\"package $package\":\"$change\""
done

changed=false
if checking; then
	[ -z "$changes" ] || changed=true doubt=
elif [ -n "$due" ]; then
	before=$(everything_installed)
	[ "${PT_start_services-}" != false ] || hold_services_back
	# shellcheck disable=SC2086 # one word per package
	case $PT_state in
	present) install_packages "$wanted" $due ;;
	latest) upgrade_packages $due ;;
	absent) remove_packages $due ;;
	esac
	[ "$(everything_installed)" = "$before" ] || changed=true
	# shellcheck disable=SC2086 # one word per package
	found=$(versions_of $packages)
fi

versions=
for entry in $found; do
	[ -z "${entry#*=}" ] || versions="$versions,\"${entry%%=*}\":$(json "${entry#*=}")"
done
more=
[ $changed = false ] || [ -z "$changes" ] || more=",\"changes\":{${changes#,}}"
! checking || [ -z "$doubt" ] || more=",\"cannot_tell\":\"$doubt\""
printf '{"changed":%s,"versions":{%s}%s}\n' $changed "${versions#,}" "$more"
