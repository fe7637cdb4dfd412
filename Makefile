SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

export CGO_ENABLED := 0

VERSION ?= $(shell cat VERSION)
IMAGE ?= ghcr.io/runneroperator/runner-operator
IMG ?= $(IMAGE):v$(VERSION)
BUNDLE_IMG ?= $(IMAGE)-bundle:v$(VERSION)
CATALOG_IMG ?= $(IMAGE)-catalog:v$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
# The folder that holds bundle/ and bundle.Dockerfile.
BUNDLE_ROOT ?= .

GO_LDFLAGS = -X github.com/runneroperator/runner-operator/internal/version.Version=v$(VERSION)
CRD := config/crd/bases/garo.tietoevry.com_githubactionrunners.yaml
CHART := charts/runner-operator
POOLS_CHART := charts/runner-pools
OPENAPI := config/kustomize/runner-operator-openapi.json

# Prints the path of a pinned tool, after building or installing it if need be.
tool = "$$(hack/tool.sh $(1))"
release = VERSION='$(VERSION)' IMG='$(IMG)'
build-image = $(or $(CONTAINER_TOOL),docker) build
with-control-plane = assets="$$(hack/control-plane.sh)"; KUBEBUILDER_ASSETS="$$assets" OPERATOR_BINARY="$(CURDIR)/bin/manager"

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^##@/ { printf "\n%s\n", substr($$0, 5) } /^[a-z0-9-]+:.*## / { printf "  %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

##@ Try and test

.PHONY: build
build: ## Build bin/manager and bin/kubectl-gar
	go build -ldflags '$(GO_LDFLAGS)' -o bin/manager .
	ln -f bin/manager bin/kubectl-gar

.PHONY: demo
demo: build ## Watch a pool work on a local control plane; POOL=FILE runs your own
	@$(with-control-plane) go run ./test/demo $(if $(POOL),--pool "$(POOL)")

.PHONY: test
test: build ## Run the tests on a local control plane; ARGS go to go test
	$(with-control-plane) go test -timeout 30m $(ARGS) ./...

.PHONY: chaos
chaos: build ## Run pools under random faults; takes ARGS
	@$(with-control-plane) go run ./test/chaos $(ARGS)

.PHONY: chaos-race
chaos-race: ## Run a minute of those faults under the race detector, which needs a C compiler
	CGO_ENABLED=1 go build -race -o bin/manager-race .
	@$(with-control-plane) OPERATOR_BINARY="$(CURDIR)/bin/manager-race" go run ./test/chaos --short $(ARGS)

.PHONY: bench
bench: build ## Measure speed and memory; takes ARGS
	@$(with-control-plane) go run ./test/bench $(ARGS)

.PHONY: e2e
e2e: ## Install by each route on a real node, or on the cluster in E2E_KUBECONFIG
	hack/e2e.sh

##@ Generate and check

.PHONY: generate
generate: ## Write the deep copies, CRD, RBAC, API reference, schemas, the chart's copies and the bundle
	$(call tool,controller-gen) object crd:generateEmbeddedObjectMeta=true paths=./api/... output:crd:dir=bin/crd
	go run ./hack/crd -in bin/crd/$(notdir $(CRD)) -out $(CRD) -docs docs/api.md \
		-values $(POOLS_CHART)/values.schema.json -openapi $(OPENAPI)
	$(call tool,controller-gen) rbac:roleName=runner-operator paths=./controllers output:rbac:dir=config/rbac
	hack/sync.sh

.PHONY: check-generated
check-generated: ## Fail if a generated file is out of date
	hack/check-generated.sh

.PHONY: lint
lint: ## Lint the Go code and its tests
	$(call tool,golangci-lint) run ./...

.PHONY: chart-lint
chart-lint: ## Lint the charts, with their defaults and with every feature on
	$(call tool,helm) lint --strict $(CHART)
	$(call tool,helm) lint --strict $(CHART) --values test/integration/packaging/testdata/everything.yaml
	$(call tool,helm) lint --strict $(POOLS_CHART)
	$(call tool,helm) lint --strict $(POOLS_CHART) --values $(POOLS_CHART)/examples/sizes.yaml

.PHONY: bundle-validate
bundle-validate: ## Check the bundle as OperatorHub does
	for validator in suite=operatorframework name=operatorhubv2 name=good-practices; do \
		$(call tool,operator-sdk) bundle validate $(BUNDLE_ROOT)/bundle --select-optional $$validator; \
	done

.PHONY: workflow-lint
workflow-lint: ## Lint the GitHub workflows
	$(call tool,actionlint)

##@ Package (IMG names the image; CONTAINER_TOOL is docker, podman or buildah)

.PHONY: image
image: ## Build the operator's image; takes BUILD_ARGS
	$(build-image) --build-arg VERSION=v$(VERSION) $(BUILD_ARGS) --tag $(IMG) .

.PHONY: installer
installer: ## Write the single manifest, dist/install.yaml
	mkdir -p $(DIST)
	$(call tool,kustomize) build config/default | $(release) hack/stamp.sh >$(DIST)/install.yaml

.PHONY: chart
chart: ## Package the charts into dist/
	$(call tool,helm) package $(CHART) $(POOLS_CHART) --version $(VERSION) --app-version v$(VERSION) --destination $(DIST)

.PHONY: bundle
bundle: ## Write the OLM bundle
	$(release) hack/bundle.sh $(BUNDLE_ROOT)

.PHONY: catalog
catalog: ## Write a bundle for IMG and a file-based catalog that offers it as BUNDLE_IMG, into dist/
	$(release) hack/bundle.sh $(DIST)
	$(release) BUNDLE_IMG='$(BUNDLE_IMG)' hack/catalog.sh $(DIST)/bundle $(DIST)/catalog

.PHONY: olm-images
olm-images: catalog ## Build the images BUNDLE_IMG and CATALOG_IMG
	$(build-image) --file $(DIST)/bundle.Dockerfile --tag $(BUNDLE_IMG) $(DIST)
	$(build-image) --file catalog.Dockerfile --tag $(CATALOG_IMG) $(DIST)/catalog

.PHONY: archives
archives: ## Write an archive of the binary for each of PLATFORMS into dist/
	$(release) PLATFORMS='$(PLATFORMS)' GO_LDFLAGS='$(GO_LDFLAGS)' hack/archives.sh $(DIST)

.PHONY: dist
dist: export CREATED_AT ?= $(shell TZ=UTC git log -1 --date=format-local:%Y-%m-%dT%H:%M:%SZ --format=%cd)
dist: archives chart installer catalog $(if $(CONTAINER_TOOL),image olm-images) ## Build a release into dist/; with CONTAINER_TOOL, its images too
	tar -C $(DIST) -czf $(DIST)/runner-operator_$(VERSION)_olm.tar.gz bundle bundle.Dockerfile catalog
	cp $(OPENAPI) $(DIST)
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) \
		install.yaml $(notdir $(OPENAPI)) runner-operator-$(VERSION).tgz runner-pools-$(VERSION).tgz \
		runner-operator_$(VERSION)_*.tar.gz >checksums.txt
	@$(if $(CONTAINER_TOOL),,echo 'No image was built: add CONTAINER_TOOL=docker, podman or buildah for those.')
