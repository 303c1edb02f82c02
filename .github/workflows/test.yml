name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        race: ["", "1"]
    env:
      RACE: ${{ matrix.race }}
    container:
      image: golang:1.26-bookworm
      # bubblewrap needs namespaces, and killed commands need a reaper.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Debian's own Node is too old for the official MCP client.
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # gVisor makes a user namespace inside bubblewrap's, and the runner's Ubuntu would give that no rights.
      - run: echo 0 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns || true
      - run: .ci/run

  # The job above has Lean 4.33. Here the features on stable interfaces must work, and the log says which others do.
  lean-versions:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        lean: ["4.20.0", "4.22.0", "4.24.0", "4.26.0", "4.28.0", "4.30.0", "4.32.0", "4.34.0", "4.35.0", "4.36.0"]
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    env:
      LEAN_VERSION: ${{ matrix.lean }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends bubblewrap
      - run: .ci/with-lean go test -v -run '^TestFeatures$' ./tool/lean/live
