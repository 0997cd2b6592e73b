#!/bin/sh
# One set of functions over apt, dnf, yum, zypper and apk. $options holds further words for the manager.
# shellcheck disable=SC2086,SC2154 # lists are split on purpose, with globbing off; $said and $exit_status are the helper's

lock_patience=600
options=
export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none ZYPP_LOCK_TIMEOUT=$lock_patience

# use_manager [NAME] sets $manager, by default to the one that the host has.
use_manager() {
	for manager in ${1:-apt dnf yum zypper apk}; do
		case $manager in
		apt) has apt-get && has dpkg-query && return ;;
		dnf | yum | zypper | apk) has "$manager" && return ;;
		*) fail "there is no provider $manager: use apt, dnf, yum, zypper or apk" ;;
		esac
	done
	fail "the host has no ${1:-apt, dnf, yum, zypper or apk}"
}

# check_name refuses what a manager would take for an option or a pattern, or apt for a removal.
check_name() {
	case $1 in
	'' | [!A-Za-z0-9/]* | *- | *[!A-Za-z0-9._+:@/~%-]*) fail "\"$1\" cannot name a package" ;;
	esac
}

check_version() {
	case $1 in
	[!A-Za-z0-9]* | *[!A-Za-z0-9._+:~^-]*) fail "\"$1\" is not a package's version" ;;
	esac
}

# versions_of NAME... prints NAME=VERSION for each, with no VERSION unless the package is wholly installed.
# dpkg reads its whole database for every question, so it is asked once.
versions_of() {
	if [ "$manager" = apt ]; then
		dpkg-query -W -f '${Package} ${Architecture} ${Status} ${Version}\n' 2>/dev/null | awk -v names="$*" '
			$4 == "ok" && $5 == "installed" { version[$1] = $6; version[$1 ":" $2] = $6 }
			END { count = split(names, name, " "); for (i = 1; i <= count; i++) print name[i] "=" version[tolower(name[i])] }'
		return
	fi
	for asked; do
		printf '%s=' "$asked"
		case $manager:$asked in
		*:/*) ;;
		apk:*) apk info -e -v "$asked" | sed 's/.*-\([^-]*-r[0-9]*\)$/\1/' ;;
		*) rpm -q --qf 'is %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n' "$asked" | sed -n 's/^is //p' ;;
		esac 2>/dev/null | tail -n 1 | grep . || echo
	done
}

# installed NAME prints the package's version, or nothing.
installed() { versions_of "$1" | cut -d = -f 2-; }

# leaves_traces NAME is true of a package that is installed, even if only in part.
leaves_traces() {
	case $manager:$1 in
	*:/*) fail "$1 is a file: to remove a package, give its name" ;;
	apt:*) dpkg-query -W -f '${Status}\n' "$1" 2>/dev/null | grep -q -v -E ' (not-installed|config-files)$' ;;
	*) [ -n "$(installed "$1")" ] ;;
	esac
}

# everything_installed prints a checksum that changes with any package.
everything_installed() {
	case $manager in
	apt) dpkg-query -W -f '${Package} ${Architecture} ${Version} ${Status}\n' ;;
	apk) apk info -v ;;
	*) rpm -q -a ;;
	esac 2>/dev/null | sort | cksum
}

# is_version FULL WANTED allows WANTED to leave out the epoch and the revision. No WANTED means any.
is_version() {
	case ${1#*:} in "$2" | "$2"-*) [ -n "$1" ] && return ;; esac
	case $1 in "$2" | "$2"-*) [ -n "$1" ] && return ;; esac
	[ -n "$1" ] && [ -z "$2" ]
}

# candidate NAME prints the newest version in the repositories, or nothing.
candidate() {
	case $manager in
	apt) apt-cache policy "$1" | sed -n 's/^ *Candidate: \([^(]\)/\1/p' ;;
	dnf | yum) "$manager" -q list available "$1" | awk '{ for (i = 1; i < NF; i++) if ($i ~ /^[0-9].*-/) version = $i } END { print version }' ;;
	zypper) zypper --non-interactive --quiet info "$1" | sed -n 's/^Version *: //p' ;;
	apk) apk search -x "$1" | sed 's/.*-\([^-]*-r[0-9]*\)$/\1/' ;;
	esac 2>/dev/null </dev/null | head -n 1
}

# has_upgrade NAME is true if the lists that the host already has offer a newer version. It fetches nothing.
has_upgrade() {
	case $manager in
	apt) apt-cache -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= policy "$1" |
		awk '$1 == "Installed:" { now = $2 } $1 == "Candidate:" { exit $2 == now }' ;;
	dnf | yum)
		"$manager" -C -q check-update "$1" >/dev/null
		[ $? = 100 ]
		;;
	zypper) zypper --non-interactive --quiet --no-refresh info "$1" | grep -q '^Status *: out-of-date' ;;
	apk) apk --no-network version "$1" | grep -q ' < ' ;;
	esac 2>/dev/null </dev/null
}

# patiently runs apt-get. Its own wait does not cover the lock on the lists, and older ones have none.
patiently() {
	waited=0 repaired=
	until try apt-get -q -y -o Dpkg::Use-Pty=0 -o APT::Cmd::Pattern-Only=true \
		-o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "$@"; do
		if grep -q 'Could not get lock' "$said" && [ $waited -lt $lock_patience ]; then
			sleep 2
			waited=$((waited + 2))
		elif grep -q 'dpkg was interrupted' "$said" && [ -z "$repaired" ]; then
			repaired=yes
			try dpkg --force-confdef --force-confold --configure -a
		else
			return 1
		fi
	done
}

manage() {
	case $manager in
	apt) patiently $options "$@" ;;
	dnf) try dnf -y $options "$@" ;;
	yum) try yum -y --setopt=skip_missing_names_on_install=False $options "$@" ;;
	zypper)
		# After work that succeeded, 102 and 103 ask for a restart, and 106 says that a repository was skipped.
		verb=$1 && shift
		try zypper --non-interactive "$verb" $options "$@" || case $exit_status in 102 | 103 | 106) ;; *) false ;; esac
		;;
	apk) try apk --wait $lock_patience $options "$@" ;;
	esac
}

# refresh reads the repositories again, since each manager would use lists that may be days old. One
# that is down need not be the one that has the package, so the install has the last word.
refresh() {
	case $manager in
	apt) patiently update ;;
	dnf) try dnf -y $options makecache --refresh ;;
	yum) try yum $options clean expire-cache ;;
	zypper) try zypper --non-interactive refresh ;;
	apk) try apk --wait $lock_patience update ;;
	esac || true
}

# must_be_fresh NAME... follows refresh. It fails if a repository that offers one of the packages
# could not be read, since a newer version may be there.
must_be_fresh() {
	case $manager in
	apt) unread=$(apt-cache madison "$@" | awk -F '|' '{ split($3, words, " "); print words[1] }' | while read -r source; do
		grep -E '^(E: |W: Failed)' "$said" | grep -q -F -e "$source " -e "$source/" && echo "$source"
	done) ;;
	zypper) unread=$(sed -n "s/^Skipping repository '\(.*\)' because.*/\1/p" "$said" | while read -r source; do
		zypper --non-interactive --quiet --no-refresh search --repo "$source" --match-exact "$@" >/dev/null 2>&1 && echo "$source"
	done) ;;
	dnf)
		[ "$exit_status" = 0 ] || give_up "tell the latest version of $*"
		unread=$(sed -n 's/^Ignoring repositories: //p' "$said" | tr -s ', ' '\n')
		[ -z "$unread" ] || unread=$(dnf -q repoquery --installed --qf '%{from_repo}\n' "$@" 2>/dev/null | grep -x -F "$unread")
		;;
	*) unread= ;;
	esac
	[ -z "$unread" ] || fail "cannot tell the latest version of $*, because this repository could not be read: $(echo "$unread" | head -n 1)"
}

# on_offer NAME prints each version in the repositories, for the managers that take only a whole one.
on_offer() {
	case $manager in
	apt) apt-cache madison "$1" | cut -d '|' -f 2 ;;
	zypper) zypper --non-interactive --quiet search --details --match-exact --type package "$1" | cut -s -d '|' -f 4 ;;
	esac
}

# pinned NAME VERSION prints the manager's word for that version of a package.
pinned() {
	case $manager:$2 in
	*:) echo "$1" ;;
	apt:* | zypper:*)
		for offered in $(on_offer "$1"); do
			is_version "$offered" "$2" && echo "$1=$offered" && return
		done
		echo "$1=$2"
		;;
	apk:*-r*) echo "$1=$2" ;;
	apk:*) echo "$1~$2" ;;
	*) echo "$1-$2" ;;
	esac
}

# install_packages VERSION NAME... installs that version of each, or with none the newest.
install_packages() {
	case $manager:$1 in
	dnf: | yum: | zypper:) ;; # these keep lists that are recent enough for any version
	*) refresh ;;
	esac
	install_from_lists "$@"
}

install_from_lists() {
	version=$1 words='' && shift
	for name; do words="$words $(pinned "$name" "$version")"; done
	case $manager:$version in
	apt:) manage install $words ;;
	apt:*) manage install --allow-downgrades $words ;;
	zypper:) manage install $words ;;
	zypper:*) manage install --oldpackage $words ;;
	apk:*) manage add $words ;;
	*) manage install $words ;;
	esac || give_up "install$words"
	[ -n "$version" ] || return 0
	for name; do
		# yum's install says that all is well when a newer version is there.
		[ "$manager" != yum ] || is_version "$(installed "$name")" "$version" || manage downgrade "$name-$version"
		is_version "$(installed "$name")" "$version" || fail "$name is at version $(installed "$name"), not $version, after the install"
	done
}

# upgrade_packages NAME... installs the newest version of each.
upgrade_packages() {
	refresh
	must_be_fresh "$@"
	install_from_lists '' "$@"
	case $manager in
	dnf) manage upgrade --best "$@" ;; # or it passes over a version whose dependencies are missing
	yum) manage upgrade "$@" ;;
	apk) manage add --upgrade "$@" ;;
	esac || give_up "upgrade $*"
}

remove_packages() {
	case $manager in
	apk) manage del "$@" ;;
	*) manage remove "$@" ;;
	esac || give_up "remove $*"
	for name; do
		! leaves_traces "$name" || fail "$name is still installed; another package may need it"
	done
}

# hold_services_back keeps Debian's packages from starting their daemons until the task ends. The
# policy binds only this process and its children, so a crash cannot leave services forbidden.
hold_services_back() {
	[ "$manager" = apt ] || return 0
	policy=/usr/sbin/policy-rc.d
	if [ -e $policy ] || [ -h $policy ]; then
		grep -q STARTER_HOLDS_SERVICES $policy || mv $policy $policy.before-starter
	fi
	trap 'rm -f $policy; [ ! -e $policy.before-starter ] || mv $policy.before-starter $policy' EXIT
	trap 'exit 1' HUP INT TERM
	cat >$policy <<-EOF
		#!/bin/sh
		[ -z "\${STARTER_HOLDS_SERVICES-}" ] || exit 101
		[ ! -x $policy.before-starter ] || exec $policy.before-starter "\$@"
	EOF
	chmod 755 $policy || fail "cannot write $policy, which holds services back"
	export STARTER_HOLDS_SERVICES=yes
}
