# The Rust tests on all three systems; on Linux, also the linters and the main job on two real hosts.
name: test

on: [push, pull_request]

permissions:
  contents: read

env:
  # Pinned here, so that a new clippy cannot fail a change that has nothing to do with it.
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --no-self-update
      - if: runner.os == 'Linux'
        run: scripts/test
      - if: runner.os != 'Linux'
        run: cargo test --locked
