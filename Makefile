# Programs that .ci/need installs without a system package go under .tools.
export PATH := $(PATH):$(CURDIR)/.tools/bin:/usr/sbin

.PHONY: build clients dist run test lint compat deploy-check soak bench

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
SERVER_SYSTEMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
CLIENT_SYSTEMS = $(SERVER_SYSTEMS) windows-amd64.exe
STAMP = -X orrery.internal/orrery/internal/build.stamped=$(VERSION)

# cross PROGRAM,SYSTEMS,FOLDER builds FOLDER/PROGRAM-SYSTEM for each system.
cross = for target in $(2); do \
		system=$${target%.exe}; \
		CGO_ENABLED=0 GOOS=$${system%-*} GOARCH=$${system\#*-} go build -trimpath -ldflags '-s $(STAMP)' -o $(3)/$(1)-$$target ./cmd/$(1) || exit; \
	done

# Static, so that the client starts sooner and runs on whichever machine downloads it.
build:
	CGO_ENABLED=0 go build -ldflags '$(STAMP)' -o bin/ ./cmd/...

# The server with a client for each system, which it offers for download.
clients: build
	$(call cross,orrery,$(CLIENT_SYSTEMS),bin)

# The same, and in dist/ an archive of each program for each system, with their checksums.
dist: clients
	rm -rf dist
	$(call cross,orreryd,$(SERVER_SYSTEMS),bin/servers)
	go run ./deploy/archive $(VERSION) dist $(CLIENT_SYSTEMS:%=bin/orrery-%) $(SERVER_SYSTEMS:%=bin/servers/orreryd-%)

# A registry with the demo marketplace in it. Its data stays in .data.
run: build
	@[ -n "$$ORRERY_DATABASE_URL" ] || .ci/need postgres
	@deploy/demo

# The client is tested against a real keychain, and killed at each system call.
LINUX_ONLY := $(if $(filter Linux,$(shell uname)),strace dbus-run-session gnome-keyring-daemon)
test:
	@.ci/need git postgres minisign chromium axe-core $(LINUX_ONLY)
	go test ./...

lint:
	@.ci/need golangci-lint actionlint
	go tool templ generate -path web -check
	go build ./...
	go vet -tags compat,deploy,soak ./...
	golangci-lint run --build-tags deploy,soak ./...
	actionlint deploy/github-publish.yml

# The real Claude Code, Codex, Copilot, pip, uv and Gitea against a real registry, with only loopback reachable. Linux only.
compat: build
	@.ci/need git postgres unshare ip claude codex copilot uv gitea curl
	go test -tags compat -count 1 -timeout 30m -exec $(CURDIR)/.ci/offline ./internal/compat

# Each file in deploy/ under its own tool, the proxy and the archives for real, and a move to a newer Postgres. Linux only.
# It leaves in dist/ only this machine's archives and Windows's, since building all takes minutes.
deploy-check: SERVER_SYSTEMS = $(shell go env GOOS)-$(shell go env GOARCH)
deploy-check: dist
	@.ci/need git postgres postgres-15 postgres-18 nginx curl openssl docker-compose helm promtool systemd-analyze
	go test -tags deploy -count 1 -timeout 30m ./deploy

# Two real replicas under load and faults. Linux only.
FAULTS ?= 200
SEED ?= 1
soak: build
	@.ci/need git postgres unshare
	go test -tags soak -v -count 1 -timeout 60m -exec $(CURDIR)/internal/soak/small-disks ./internal/soak -faults $(FAULTS) -seed $(SEED)

# BENCH picks rows by name, and REPO is a bare repository to mirror in place of the generated one.
BENCH ?= .
bench: build
	@.ci/need git postgres time nginx wrk chrt verdaccio claude
	ORRERY_BENCH_REPO=$(abspath $(REPO)) go test ./internal/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 180m
