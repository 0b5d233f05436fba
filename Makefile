# KUBE_VERSION chooses the control plane, 1.34 or 1.37: see hack/control-plane.sh.
export KUBE_VERSION
# TESTS and TEST_FLAGS narrow a run: make test TESTS=./staging/... TEST_FLAGS='-run Selectors'
TESTS ?= ./...
# make release PLATFORMS=linux/amd64 builds less. RELEASE_URL tells Krew where the files will be.
DIST ?= dist

# Whatever runs without the race detector is compiled as a release is, so that libraries are compiled for it once.
export RELEASE_GOFLAGS := -trimpath -gcflags=all=-dwarf=false '-ldflags=-s -w'
as_released = CGO_ENABLED=0 GOFLAGS="$$RELEASE_GOFLAGS"

# These start first, or the run would end with one of them alone.
slowest = $(if $(filter ./...,$(TESTS)),./test/integration/plugin ./test/integration/contract)

# make test leaves these to make test-slow, so that .ci/run stays short. Naming TESTS runs them too.
slow := ^Test(Chaos|Gallery)$$|^TestContract$$/^(one_Lease|delayed_watches|a_change_of_leader)
slow := $(slow)|^Test(Autoscalers|Budgets|GarbageCollection|Replication|Workloads)Agrees?WithStock$$
slow := $(slow)|^Test(Endpoints|GatedAndPeriodic)?BesideStock$$|^Test(Plant|Route)HistoryLeavesNoTrace$$|^TestEvictionsNeverExceedTheBudget$$
slow := $(slow)|^Test(AStockThatShowsNothingIsMissedByItsWork|TheUpgradeCommandKeepsTheRights)$$
slow := $(slow)|^Test(EachControllerNeedsOnlyItsOwnRoles|NeverTwoWriters|TakingOverTheControllersThatNeedAKey|RestoringEtcd)$$
slow := $(slow)|^TestTheRootCAFollowsItsFile$$|^TestStorage$$/^sidelines
slow := $(slow)|^Test(GatedDevicesAreRefused|AShadowOfVolumesAgreesWithStock)$$
skipped = ^TestSimulated$(if $(filter ./...,$(TESTS)),|$(slow))

# $(call tool,NAME) is the path of a pinned tool, which Go builds on first use.
tool = "$$(go -C hack/tools tool -n $(1))"

.PHONY: help build release vulncheck demo sandbox test test-slow test-1.37 test-without-floors test-swap test-upgrade simulate soak test-storage test-system test-long conformance bench verify generate control-plane

help: ## List these targets.
	@awk -F ':.*## ' '/^[a-z0-9.-]+:.*## / { printf "  make %-20s %s\n", $$1, $$2 }' Makefile

build: ## Build the programs into bin/.
	go build -o bin/ ./cmd/...

release: ## Build binaries, images, packages, the chart, SBOMs and checksums into dist/.
	$(as_released) go -C hack/release run . -root "$(CURDIR)" -dist "$(DIST)" -platforms "$(PLATFORMS)" -url "$(RELEASE_URL)"

# It is not in hack/tools, where it would raise the linter's libraries.
vulncheck: ## Look for known vulnerabilities that the programs can reach. It reads Go's database, or VULNDB.
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(if $(VULNDB),-db "$(VULNDB)") ./cmd/...

demo: control-plane ## Tour Reeve on a throw-away cluster.
	go build -o bin/demo ./test/demo
	@bin/demo

sandbox: control-plane ## Start that cluster, and leave it up until Ctrl-C.
	go build -o bin/demo ./test/demo
	@bin/demo -sandbox

test: control-plane $(if $(filter ./...,$(TESTS)),simulate) ## Run the simulation, and the unit and integration tests with the race detector.
	go build -race -o bin/race/ ./cmd/reeve-controller-manager
	REEVE_DAEMON="$(CURDIR)/bin/race/reeve-controller-manager" $(call tool,gotestsum) --format testname -- -race -count=1 -p 3 -parallel 8 -timeout 30m -skip '$(skipped)' $(slowest) $(TESTS) $(TEST_FLAGS)

test-slow: ## Run the integration tests that make test leaves out for their length.
	$(MAKE) test TESTS=./test/integration/... TEST_FLAGS="-run '$(subst $$,\$$\$$,$(slow))'"

test-1.37: ## Run the integration tests on Kubernetes 1.37.
	KUBEBUILDER_ASSETS= $(MAKE) test KUBE_VERSION=1.37 TESTS=$(if $(filter ./...,$(TESTS)),./test/integration/...,'$(TESTS)')

test-without-floors: control-plane ## Check that the contract suite fails if the gate ignores its floors.
	hack/test-without-floors.sh

test-swap: ## Pass the Lease between stock and Reeve twenty times on 1.34 and on 1.37, and then run test-upgrade.
	for release in 1.34 1.37; do \
	  KUBEBUILDER_ASSETS= HANDOVERS=20 $(MAKE) test KUBE_VERSION=$$release TESTS=./test/integration/contract TEST_FLAGS='-run TestContract/one_Lease' || exit; \
	done
	$(MAKE) test-upgrade

test-upgrade: ## Upgrade the API server from 1.34 to 1.37 under Reeve, in the middle of rollouts.
	KUBEBUILDER_ASSETS= KUBE_VERSION=1.34 NEWER_PROGRAMS="$$(KUBEBUILDER_ASSETS= KUBE_VERSION=1.37 hack/control-plane.sh)" go test -tags system -race -count=1 ./test/upgrade

# Each history has one goroutine, so the race detector would only make it five times slower.
simulate: ## Play seeded histories of node repair on a fake clock. SEED and HISTORIES choose them.
	$(as_released) $(call tool,gotestsum) --format testname -- -vet=off -count=1 -run '^TestSimulated' ./pkg/controller/noderepair

soak: control-plane ## Play faults against two busy daemons for 30 minutes.
	SOAK_MINUTES=$${SOAK_MINUTES:-30} go test -count=1 -v -timeout 0 -run '^TestChaos$$' ./test/integration/chaos

test-storage: control-plane ## Test volumes with the real scheduler, provisioner and resizer, and check that each invariant can fail.
	go test -tags system -race -count=1 -timeout 30m -run '^TestWith' ./test/integration/storage $(TEST_FLAGS)
	hack/test-without-defences.sh

test-system: control-plane ## Run the tests that need Linux namespaces and more programs.
	hack/test-system.sh $(TEST_FLAGS)

test-long: ## Run what .ci/run leaves out for its length: the slow, system and storage tests, the demo and test-without-floors.
	$(MAKE) test-slow
	$(MAKE) test-system
	$(MAKE) test-storage
	$(MAKE) demo
	$(MAKE) test-without-floors

conformance: ## Run Kubernetes' conformance suite under stock and under Reeve. FOCUS, MANAGERS and CLUSTER narrow it.
	hack/conformance.sh $(TEST_FLAGS)

bench: control-plane ## Measure Reeve beside its peers.
	$(as_released) go test ./test/benchmark -vet=off -run '^$$' -bench . -benchtime 1x -timeout 8h $(TEST_FLAGS)

verify: ## Check formatting, lint, and that generated files are current.
	@test -z "$$(gofmt -l .)" || { echo "Run gofmt -w on:"; gofmt -l .; exit 1; }
	go mod tidy -diff
	go vet -tags system ./...
	$(call tool,golangci-lint) run ./...
	go -C hack/release mod tidy -diff
	lint=$(call tool,golangci-lint) && cd hack/release && $(as_released) "$$lint" run ./...
	shellcheck hack/*.sh .ci/run build/kubeadm/* build/packages/*.sh test/system/machine/testdata/*.sh
	hack/generate.sh --check

generate: ## Rewrite the generated files.
	hack/generate.sh

control-plane:
	@hack/control-plane.sh >/dev/null
