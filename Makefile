.PHONY: build dist test test-race test-formats test-model test-sdk catalog fuzz lint demo bench score

# The programs under cmd/, static, into bin/.
build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

# An archive of them for each platform, into dist/.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	@.ci/dist $(PLATFORMS)

# Every module's tests, on real Lean. RACE=1 adds the race detector.
test:
	@.ci/with-lean --small-index .ci/test $(if $(filter 1,$(RACE)),-race)

# The race detector on the engine, its stores and its API, where most is shared between goroutines.
test-race:
	@CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -gcflags=std=-dwarf=false -vet=off -short \
		./lode ./lode/attempt ./lode/client ./lode/httpapi ./lode/internal/inbox ./lode/internal/loop ./lode/internal/residency \
		./lode/internal/store/filestore ./policy ./policy/sandbox/internal/proxy ./tool

# The demo's story on a strict double of each wire format. CI plays only one.
test-formats:
	@.ci/with-lean go test -count=1 -v ./examples/demo -formats all

# A real model on llama.cpp and on Ollama, all installed on first use. Not part of CI.
test-model:
	@.ci/test-model

# The vendors' own SDKs read our requests and fixtures. Not part of CI.
test-sdk:
	@.ci/lint provider/internal/sdkcheck
	cd provider/internal/sdkcheck && CGO_ENABLED=0 go test ./...

# The table of models, from the versions of its sources that the generator names.
catalog:
	go generate ./provider/internal/models

FUZZTIME ?= 3m
fuzz:
	@.ci/fuzz $(FUZZTIME)

lint:
	@.ci/lint

# The main job, played by a scripted model. ARGS go to the program.
demo:
	@.ci/with-lean --small-index go run ./examples/demo $(ARGS)

# lode beside its peers, against its targets. ARGS are flags and rows: see docs/performance.md.
bench: export CGO_ENABLED = 0
bench:
	@go build -o bin/bench/ ./cmd/...
	@cd examples/bench && go build -o ../../bin/bench/ ./...
	@cd examples/bench/fantasy && go vet . && go build -o ../../../bin/bench/ .
	@bin/bench/bench $(ARGS)

# How many of a file of tasks lode-cli prove closes. ARGS are flags and the file: see docs/proving.md.
score: export CGO_ENABLED = 0
score:
	@go build -o bin/score/ ./cmd/lode-cli ./examples/score
	@.ci/with-lean bin/score/score -lode-cli bin/score/lode-cli -results bin/score/results.jsonl $(ARGS)
