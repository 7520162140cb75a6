SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.NOTPARALLEL:
.DEFAULT_GOAL := help
MAKEFLAGS += --warn-undefined-variables --no-builtin-rules --no-print-directory

# The images are built without cgo. Building everything else alike compiles each package once.
export CGO_ENABLED := 0

SCENARIO ?= helm
PROFILE ?= core
K8S ?=
KEEP ?=
SHARD ?=
ARTIFACTS ?= artifacts
RUN ?=
DEFECT ?=
VARIANT ?=
REQUIRED ?=
RACE ?=
BUILT ?=
TIME ?= 2m
POLICY ?= reference-operator/policy.yaml
COMMIT ?= $(shell git rev-parse HEAD)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# Recipes read these from the environment, so that spaces and quotes in them stay text.
export SCENARIO SHARD K8S ARTIFACTS RUN DEFECT VARIANT BUILT POLICY TIME

.PHONY: help setup build test cover test-cluster test-browser e2e defects variants bench bench-fuzz bench-diff mirror-test images
.PHONY: operator-images gate dist release-files signoff lint vet generate verify

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

setup: ## Install what this host lacks, or say what to install
	@hack/setup.sh

build: ## Build bin/hookproof
	go build -o bin/hookproof ./cmd/hookproof

# The race detector needs every dependency compiled a second time, which is a third quicker with no inlining and no
# debug information. The standard library keeps both, since tests make many keys. `make vet` does the vetting.
race_test := CGO_ENABLED=1 go test -race -timeout=30m -vet=off -gcflags='all=-l -dwarf=false' -gcflags=std=

test: ## Run the tests that need Go alone; RACE=1 adds the race detector, which needs a C compiler
	$(if $(filter-out 0,$(RACE)),$(race_test),go test) ./...

# The packages that exist only for tests would flatter the figure.
measured = $(shell go list ./internal/... ./pkg/... | grep -Ev '/(test[a-z]+|checktest)$$' | paste -sd, -)

cover: ## Run those tests, and fail if they reach under 75% of the statements in internal and pkg
	@mkdir -p bin
	go test -coverpkg=$(measured) -coverprofile=bin/cover.out ./... | sed 's/coverage:.*//'
	@go tool cover -func=bin/cover.out | awk 'END {print $$3 " of the statements"; exit $$3+0 < 75}'

test-cluster: ## Test the binary on real clusters: packaging, other people's clusters, faults; RUN=regexp. Needs root
	@go build -o bin/images ./tools/images
	@bin/images -if-needed
	cd offline && go test ./...
	go test -tags cluster -count=1 -timeout=90m -v -run "$$RUN" ./test

test-browser: ## Test the HTML report in Chromium, which needs chromedriver on the PATH
	go test -tags browser -count=1 -run Chromium ./internal/report/page

e2e: ## Run SCENARIO (a name, a file, a comma-separated list or all) on kind; PROFILE=core|full K8S=1.35,1.36 KEEP=1 RUN=regexp SHARD=1/3 ARTIFACTS=dir BUILT=dir
	@hack/setup.sh --if-needed
	@go test -c -tags e2e -o bin/e2e.test ./e2e
	@go build -o bin/images ./tools/images
	@bin/images -if-needed -k8s "$$K8S" -scenarios "$$SCENARIO"
	@exec bin/e2e.test -test.run "$$RUN" -scenarios "$$SCENARIO" -profile $(PROFILE) -shard "$$SHARD" -k8s "$$K8S" -artifacts "$$ARTIFACTS" -built "$$BUILT" $(if $(filter-out 0,$(KEEP)),-keep)

defects: ## Show that each seeded defect is caught; DEFECT=name,name runs some
	@hack/setup.sh --if-needed
	@go build -o bin/ ./tools/images ./tools/trials
	@bin/images -if-needed -k8s "$$K8S"
	@exec bin/trials -k8s "$$K8S" -artifacts "$$ARTIFACTS/defects" -only "$$DEFECT" defects

variants: ## Show that healthy variants of the fixture operator raise no alarm; VARIANT=name,name runs some, REQUIRED=1 fewer checks
	@hack/setup.sh --if-needed
	@go build -o bin/ ./tools/images ./tools/trials
	@bin/images -if-needed -k8s "$$K8S"
	@exec bin/trials -k8s "$$K8S" -artifacts "$$ARTIFACTS/variants" -only "$$VARIANT" $(if $(REQUIRED),-required) variants

bench: build ## Time the main scenarios against a plain install, into artifacts/bench.json
	@hack/setup.sh --if-needed
	@go build -o bin/ ./tools/images ./tools/bench
	@bin/images -if-needed -k8s "$$K8S"
	@exec bin/bench -k8s "$$K8S" -artifacts "$$ARTIFACTS" helm kustomize olm

bench-fuzz: build ## Measure `hookproof fuzz` on the reference operator: its speed, its reach and its memory; TIME=20m
	@hack/setup.sh --if-needed
	@go build -o bin/ ./tools/images ./tools/bench
	@bin/images -if-needed -k8s "$$K8S"
	@exec bin/bench -k8s "$$K8S" -artifacts "$$ARTIFACTS" -fuzz "$$TIME"

bench-diff: build ## Count the seeded changes to the reference operator that `hookproof diff` finds
	@hack/setup.sh --if-needed
	@go build -o bin/ ./tools/images ./tools/bench
	@bin/images -if-needed -k8s "$$K8S"
	@exec bin/bench -k8s "$$K8S" -artifacts "$$ARTIFACTS" -diff

mirror-test: build images ## Run SCENARIO on images pulled from a mirror on loopback
	go run ./tools/mirror bin/hookproof run "$$SCENARIO" --k8s 1.34 --artifacts "$$ARTIFACTS/mirror"

images: ## Build the node, OLM and cert-manager images from source; K8S=1.33,1.34
	@go build -o bin/images ./tools/images
	@bin/images -k8s "$$K8S"

operator-images: build ## Build SCENARIO's images into the folder BUILT, for `make e2e BUILT=…` on any machine
	bin/hookproof build "$$SCENARIO" --built "$$BUILT"

gate: build ## Judge the reports in ARTIFACTS by POLICY for COMMIT, and write the HTML report whatever the decision
	@mkdir -p "$$ARTIFACTS"; status=0; \
	bin/hookproof gate "$$ARTIFACTS" --policy "$$POLICY" --commit "$(COMMIT)" || status=$$?; \
	bin/hookproof report "$$ARTIFACTS" --policy "$$POLICY" --commit "$(COMMIT)"; exit $$status

dist: ## Build the binaries for Linux and macOS into dist, with checksums
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -buildvcs=auto -ldflags='-s -w' -o dist/hookproof-$${platform/\//-} ./cmd/hookproof; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) hookproof-* >checksums.txt

release-files: gate dist ## Pass the gate, and only then fill dist with the binaries and the sign-off
	cp "$$ARTIFACTS"/{gate.json,gate.md,report.html} dist/

# Each step is that of a job of the release workflow. A cell that fails is for the gate to refuse.
signoff: SCENARIO = all
signoff: K8S = 1.35,1.36,1.37
signoff: PROFILE = full
signoff: ## Do what the release workflow does, up to publishing: the matrix, the gate and the binaries
	rm -rf dist bin/built "$$ARTIFACTS/signoff"
	$(MAKE) operator-images SCENARIO="$$SCENARIO" BUILT=bin/built
	-$(MAKE) e2e SCENARIO="$$SCENARIO" K8S="$$K8S" PROFILE=$(PROFILE) BUILT=bin/built ARTIFACTS="$$ARTIFACTS/signoff"
	$(MAKE) release-files ARTIFACTS="$$ARTIFACTS/signoff"

lint: ## Run golangci-lint and actionlint, which must be on the PATH
	golangci-lint run ./...
	cd offline && golangci-lint run --config ../.golangci.yml ./...
	actionlint

vet: ## Type-check both modules
	go vet -tags e2e,cluster,browser ./...
	cd offline && go vet ./...

generate: ## Write the CRDs, the webhook manifests, the JSON Schema, docs/checks.md and docs/defects.md from their sources
	go build -o bin/controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen
	bin/controller-gen crd:maxDescLen=0,allowDangerousTypes=true paths=./reference-operator/api/... \
		output:crd:dir=reference-operator/deploy/kustomize/base/crds
	cd offline && ../bin/controller-gen crd:maxDescLen=0 output:crd:dir=../internal/platform/addons/manifests/cert-manager-crds \
		paths=github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1 paths=github.com/cert-manager/cert-manager/pkg/apis/acme/v1
	cd reference-operator && go run ./cmd/generate
	go run ./tools/schema >cmd/hookproof/scenario.schema.json
	go run ./tools/checkdocs >docs/checks.md
	go run ./tools/trials page >docs/defects.md

verify: ## Fail if `make generate` would change anything
	@state() { git ls-files -z --cached --others --exclude-standard | xargs -0 git hash-object --; }; \
	before=$$(state); $(MAKE) generate; \
	[[ $$before == "$$(state)" ]] || { git status --short; echo "generated files were stale; commit the new ones" >&2; exit 1; }
