# Each target first installs what it lacks, and says so. "make help" lists them.

PREFIX  ?= /usr/local
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v*' --dirty 2>/dev/null || \
	echo 0.0.0+$$(git rev-list --count HEAD 2>/dev/null || echo 0).$$(git rev-parse --short HEAD 2>/dev/null || echo src)))
PKG     ?= ./...

# Without these tags gocv compiles modules that need a newer OpenCV than Debian 12 has.
export GOFLAGS := -buildvcs=false -trimpath -tags=gocv_specific_modules,gocv_videoio,gocv_features2d
export CGO_ENABLED := 1

OUT     ?= .
RUNTIME := $(OUT)/lib/limbus/libonnxruntime.so.1
LDFLAGS  = -r $$ORIGIN/../lib/limbus -X limbus/internal/version.version=$(VERSION)

.PHONY: build demo test lint install uninstall clean help
.NOTPARALLEL:

build: deps-build $(RUNTIME) ## build bin/limbus
	@echo "==> building $(OUT)/bin/limbus (the first time takes a few minutes)"
	@go build -ldflags '$(LDFLAGS)' -o $(OUT)/bin/limbus ./cmd/limbus

demo: deps-demo build ## show a terminal at work, with synthetic eyes and a broker of its own
	@bin/limbus demo

test: deps-test build ## run the tests; PKG=./store picks some, LIMBUS_LONG=1 runs them at full size
	LD_LIBRARY_PATH="$(CURDIR)/lib/limbus" LIMBUS_BINARY="$(CURDIR)/bin/limbus" go test -timeout 60m $(TESTFLAGS) $(PKG)

lint: deps-build ## run golangci-lint, ruff, mypy and shellcheck
	@scripts/lint.sh

install: build ## install under PREFIX (/usr/local)
	@scripts/install.sh install "$(DESTDIR)$(PREFIX)"

uninstall: ## undo install
	@scripts/install.sh uninstall "$(DESTDIR)$(PREFIX)"

clean: ## remove what was built
	rm -rf bin lib dist

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile

deps-%:
	@scripts/deps.sh $*

$(RUNTIME): scripts/onnxruntime.sh
	@scripts/onnxruntime.sh $$(go env GOARCH) $@
