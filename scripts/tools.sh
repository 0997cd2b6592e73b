#!/bin/sh
# Links the named programs into .tools/bin, fetching what the cache lacks.
# `google` is Terraform's provider, as an offline mirror in .tools/providers.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
cache=${XDG_CACHE_HOME:-$HOME/.cache}/starter/tools
terraform_version=1.15.5
lint_version=2.12.2

conda_package() {
	case $1 in
	terraform) echo terraform=$terraform_version ;;
	golangci-lint) echo golangci-lint=$lint_version ;;
	tofu) echo opentofu=1.11 ;;
	google) echo terraform-provider-google=7.33 ;;
	temporal) echo temporalio-cli=1 ;;
	docker-compose) echo docker-compose=5 ;;
	vault) echo vault=1 ;;
	weed) echo seaweedfs=4 ;;
	shellcheck) echo shellcheck=0.11 ;;
	*) echo "No such tool: $1" >&2 && return 1 ;;
	esac
}

# fetch TOOL PACKAGE FOLDER
fetch() {
	if command -v micromamba >/dev/null; then
		micromamba create --quiet --yes --prefix "$3" --override-channels --channel conda-forge "$2"
		return
	fi
	case $1 in
	terraform)
		mkdir -p "$3/bin"
		go run github.com/hashicorp/hc-install/cmd/hc-install@v0.10.0 install -version $terraform_version -path "$3/bin" terraform
		;;
	golangci-lint)
		GOBIN=$3/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version
		;;
	*)
		echo "$1 comes from conda-forge ($2). Install micromamba and run this again." >&2
		return 1
		;;
	esac
}

mkdir -p "$tools/bin" "$cache"
exec 9>"$cache/lock"
flock 9

for tool in "$@"; do
	package=$(conda_package "$tool")
	folder=$cache/$(echo "$package" | tr '=' -)
	if [ ! -e "$folder/complete" ]; then
		echo "Fetching $package"
		rm -rf "$folder"
		fetch "$tool" "$package" "$folder"
		touch "$folder/complete"
	fi
	if [ "$tool" = google ]; then
		ln -sfn "$folder/plugins" "$tools/providers"
		cat >"$tools/terraformrc" <<-END
			disable_checkpoint = true
			provider_installation {
			  filesystem_mirror {
			    path = "$folder/plugins"
			  }
			}
		END
	else
		ln -sfn "$folder/bin/$tool" "$tools/bin/$tool"
	fi
done
