#!/bin/sh
# papers.sh BINARY FOLDER writes to FOLDER what goes with every copy of BINARY: the manual, the
# licence, and in NOTICES the licences of all that is compiled into it.
set -eu
root=$(dirname "$0")/..
binary=$1 folder=$2

mkdir -p "$folder"
cp -R "$root/README.md" "$root/LICENSE" "$root/docs" "$folder"
# The manual links to the shipped plans. They come from the program, since the checkout's may hold Terraform state.
rm -rf "$folder/plans"
for page in "$root"/plans/*/README.md; do
	"$root/bin/starter" init "$(basename "${page%/*}")" "$folder/plans" >/dev/null
done

# notice NAME SOURCE
notice() {
	printf '\n======== %s\n\n' "$1"
	files=$(find "$2/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) ! -name '*.go' | sort)
	if [ -z "$files" ]; then
		echo "It is distributed with no licence file. See its repository."
	else
		echo "$files" | while read -r file; do cat "$file"; done
	fi
}

linked=$(go version -m "$binary")
# shellcheck disable=SC2046 # one word per module
sources=$(go -C "$root" list -m -f '{{.Path}}@{{.Version}} {{.Dir}}' $(echo "$linked" | awk '$1 == "dep" { print $2 }'))
{
	echo "Starter includes the following, unchanged. The source of each Go module is published under its path and version."
	notice "Go's standard library" "$(go -C "$root" env GOROOT)"
	echo "$sources" | while read -r module source; do notice "$module" "$source"; done
} >"$folder/NOTICES"
