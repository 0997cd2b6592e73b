export PATH := $(CURDIR)/.tools/bin:$(PATH)
# These tags leave out what no command uses, so that the binary builds and starts sooner: the gRPC modules
# of Google's storage client, and with `release` the Kubernetes client in Temporal's worker autoscaling.
export GOFLAGS := $(shell go env GOFLAGS) -tags=disable_grpc_modules,release

LAB_PACKAGES := debian-archive-keyring debootstrap iproute2 openssh-client util-linux
TEST_PACKAGES := $(LAB_PACKAGES) ansible-core busybox-static chromium curl e2fsprogs fish git hiera-eyaml jq ksh93u+m mksh openssh-server openssl podman postgresql procps qemu-system-x86 ruby runc socat sudo tcsh
# The Debian packages that plans/puppet/terraform offers its machines.
PUPPET_PACKAGES := dbconfig-no-thanks haproxy postgresql puppet-agent puppet-terminus-puppetdb puppetdb puppetserver

# What the tasks in Debian's Puppet modules work on, in e2e/bolt.
TASK_PACKAGES := apache2 collectd-core collectd-utils postgresql puppet-agent python3
# What the virtual machine of e2e/vm can install.
VM_PACKAGES := haproxy polkitd rust-coreutils sudo-rs

VERSION ?= $(shell scripts/version.sh)

.PHONY: build install dist docs unit test soak chaos simulate bench lint demo demo-down up down test-tools images

build:
	go build -buildvcs=false -ldflags='-s -w -X main.version=$(VERSION)' -o bin/starter ./cmd/starter

PREFIX ?= /usr/local
install: build
	scripts/install.sh bin/starter $(DESTDIR)$(PREFIX)

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: build
	scripts/dist.sh $(VERSION) $(PLATFORMS)

# Writes the pages that are generated from the code. The same tests fail when one is out of date.
docs:
	STARTER_WRITE_DOCS=1 go test -vet=off -ldflags='-s -w' -count=1 -run '^TestManualOf' ./cmd/starter ./internal/steps/help
	go test -vet=off -ldflags='-s -w' -count=1 -run Manual ./internal/bolt ./internal/puppet/library -update

test chaos bench: export PATH := $(PATH):$(shell echo /usr/lib/postgresql/*/bin | tr ' ' :):/usr/sbin
test chaos bench: export TF_CLI_CONFIG_FILE := $(CURDIR)/.tools/terraformrc
test chaos bench: export STARTER_TEST_BINARY := $(CURDIR)/bin/starter

# The tests that need no root, tool or image, under the race detector. Whatever in these packages needs more is skipped.
UNIT := ./workflows ./internal ./internal/base/... ./internal/engine/... ./internal/host/... ./internal/plan/... ./internal/steps/... \
	./internal/state/ledger ./internal/state/owner ./internal/state/secret ./internal/state/snapshot ./internal/terraform/tfstate ./internal/view/... \
	./internal/bolt/... ./internal/inventory ./internal/puppet/...
unit:
	go test -vet=off -short -race $(UNIT)

# The tests make namespaces and users, so they need root. TESTS narrows them: make test TESTS=./internal/plan
# Go's cache of results cannot see that the binary has changed, so it is not used.
# They wait as much as they compute, so more run at once than there may be processors, the longest first.
# The virtual machine goes before them, since an emulated kernel that is kept waiting trips its own timeouts.
# It uses one processor, and the unit tests have what it leaves.
TESTS ?= ./e2e/puppet ./e2e/consul ./e2e ./e2e/pe ./e2e/team ./internal/host ./internal/terraform $(filter-out starter/e2e/vm,$(shell go list ./...))
TIMEOUT := 1h
AT_ONCE := 3
GO_TEST = go test -vet=off -ldflags='-s -w' -count=1 -timeout=$(TIMEOUT) -p $(AT_ONCE) -parallel 4
EVERYTHING := $(filter file,$(origin TESTS))
FIRST_TESTS = nice $(MAKE) unit & unit=$$!; $(GO_TEST) ./e2e/vm || status=1; wait $$unit || status=1;
test: build test-tools images
	status=0; $(if $(EVERYTHING),$(FIRST_TESTS)) $(GO_TEST) $(TESTS) && exit $$status

soak: export STARTER_SOAK := 1
soak: TIMEOUT := 3h
soak: AT_ONCE := 2
soak: test

chaos: build test-tools
	STARTER_CHAOS_FAULTS=500 go test -vet=off -count=1 -timeout=3h -run '^TestChaos' -v ./e2e

# SEEDS is a number of seeds, or a range: make simulate SEEDS=481-481
SEEDS ?= 20000
simulate:
	STARTER_SIMULATION_SEEDS=$(SEEDS) go test -vet=off -count=1 -cpu=1 -timeout=1h -v ./internal/engine/simulation

# The figures of docs/internals/performance.md. JOBS narrows them: make bench JOBS='steps-20|pe'
JOBS ?= .
bench: build test-tools
	@scripts/packages.sh ansible ansible-mitogen pssh rsync
	go build -o bin/floor ./bench/floor
	STARTER_BENCH=1 go test -vet=off -ldflags='-s -w' -count=1 -timeout=1h -v -run 'TestJobs/^($(JOBS))' ./bench $(BENCH_FLAGS)
	@if echo pe | grep -qE '^($(JOBS))'; then \
		go test -vet=off -ldflags='-s -w' -run '^$$' -bench CriticalPath -benchtime 1x -timeout=30m ./e2e/pe; \
	fi

# The linter's cache names files by their full paths, so one shared between checkouts reports on the wrong files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint:
	@scripts/tools.sh golangci-lint shellcheck
	go vet ./...
	golangci-lint run ./...
	git grep -lE '^#!/bin/(ba)?sh' -- scripts plans internal/testkit .ci ':!*.go' ':!*.md' ':!*.tftpl' | xargs shellcheck
	git ls-files 'internal/puppet/module/*.sh' 'internal/host/*.sh' 'internal/steps/*.sh' 'internal/inventory/*.sh' | xargs shellcheck -x -P SCRIPTDIR

demo: build
	@scripts/packages.sh $(LAB_PACKAGES)
	@scripts/tools.sh terraform
	@scripts/demo.sh up

demo-down: build
	@scripts/tools.sh terraform
	@scripts/demo.sh down

# A shared cluster in Docker. See docs/reference/team.md.
up down:
	@scripts/cluster.sh $@

test-tools:
	@scripts/packages.sh $(TEST_PACKAGES)
	@scripts/tools.sh terraform tofu aws google openstack consul temporal docker-compose vault weed sops actionlint
	@internal/testkit/puppettest/fetch.sh >/dev/null

# Tests build the images that they lack; this lets that happen while Go compiles.
images: test-tools
	@plans/lab/terraform/bin/image >/dev/null
	@plans/lab/terraform/bin/image $(PUPPET_PACKAGES) >/dev/null
	@plans/lab/terraform/bin/image $(TASK_PACKAGES) >/dev/null
	@plans/lab/terraform/bin/image --bootable $(VM_PACKAGES) >/dev/null
