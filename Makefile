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
K8S ?= 1.34
KEEP ?=
ARTIFACTS ?= artifacts
RUN ?=
DEFECT ?=
VARIANT ?=
REQUIRED ?=
# Recipes read these from the environment, so that spaces and quotes in them stay text.
export SCENARIO ARTIFACTS RUN DEFECT VARIANT

.PHONY: help setup build test e2e defects variants mirror-test images lint vet generate verify

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' Makefile

setup: ## Install what this host lacks, or say what to install
	@hack/setup.sh

build: ## Build bin/hookproof
	go build -o bin/hookproof ./cmd/hookproof

test: ## Run the tests that need Go alone
	go test ./...

e2e: ## Run SCENARIO (a name, a file, a comma-separated list or all) on kind; PROFILE=core|full K8S=1.34 KEEP=1 RUN=regexp
	@go test -c -tags e2e -o bin/e2e.test ./e2e
	@go build -o bin/images ./tools/images
	@bin/images -if-needed -k8s $(K8S) -scenarios "$$SCENARIO"
	@exec bin/e2e.test -test.run "$$RUN" -scenarios "$$SCENARIO" -profile $(PROFILE) -k8s $(K8S) -artifacts "$$ARTIFACTS" $(if $(filter-out 0,$(KEEP)),-keep)

defects: ## Show that each seeded defect is caught; DEFECT=name,name runs some
	@go build -o bin/ ./tools/images ./tools/trials
	@bin/images -if-needed -k8s $(K8S)
	@exec bin/trials -k8s $(K8S) -artifacts "$$ARTIFACTS/defects" -only "$$DEFECT" defects

variants: ## Show that differently built, healthy operators raise no alarm; VARIANT=name,name runs some, REQUIRED=1 fewer checks
	@go build -o bin/ ./tools/images ./tools/trials
	@bin/images -if-needed -k8s $(K8S)
	@exec bin/trials -k8s $(K8S) -artifacts "$$ARTIFACTS/variants" -only "$$VARIANT" $(if $(REQUIRED),-required) variants

mirror-test: build images ## Run SCENARIO on images pulled from a mirror on loopback
	go run ./tools/mirror bin/hookproof run "$$SCENARIO" --artifacts "$$ARTIFACTS/mirror"

images: ## Build the node, OLM and cert-manager images from source; K8S=1.34
	@go build -o bin/images ./tools/images
	@bin/images -k8s $(K8S)

lint: ## Run golangci-lint and actionlint, which must be on the PATH
	golangci-lint run ./...
	cd offline && golangci-lint run --config ../.golangci.yml ./...
	actionlint

vet: ## Type-check both modules
	go vet -tags e2e ./...
	cd offline && go vet ./...

generate: ## Write the CRDs, the webhook manifests and docs/checks.md from their sources
	go build -o bin/controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen
	bin/controller-gen crd:maxDescLen=0,allowDangerousTypes=true paths=./reference-operator/api/... \
		output:crd:dir=reference-operator/deploy/kustomize/base/crds
	cd offline && ../bin/controller-gen crd:maxDescLen=0 output:crd:dir=../internal/addons/manifests/cert-manager-crds \
		paths=github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1 paths=github.com/cert-manager/cert-manager/pkg/apis/acme/v1
	cd reference-operator && go run ./cmd/generate
	go run ./tools/checkdocs >docs/checks.md

verify: ## Fail if `make generate` would change anything
	@state() { git ls-files -z --cached --others --exclude-standard | xargs -0 git hash-object --; }; \
	before=$$(state); $(MAKE) generate; \
	[[ $$before == "$$(state)" ]] || { git status --short; echo "generated files were stale; commit the new ones" >&2; exit 1; }
