# Pushing a tag such as v0.2.0 tests, builds and publishes every package. docs/releasing.md says what must be set up first.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
      INNER_OS_DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@6d4fd22b20465ccc0f7354476588e8df7c9ca0e0 # v7.1.0
        with:
          python-version: "3.12"
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Check the tag and the machine
        run: |
          test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
          test "$(rustc --print host-tuple)" = "$TARGET"
      - run: cargo test --locked
      - run: scripts/package
      # The packages are the ones just built, so there is nothing to lock.
      - name: Install each package, and try it
        run: | # zizmor: ignore[adhoc-packages]
          try() {
            export HOME="$RUNNER_TEMP/home-$1" USERPROFILE="$RUNNER_TEMP/home-$1"
            mkdir "$HOME"
            "$2" install --platform claude-code
            "$2" doctor
          }
          bin=$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/$bin/pip" install dist/*.whl
          npm install --offline --prefix "$RUNNER_TEMP/npm" ./dist/*.tgz
          export INNER_OS_BIN="$RUNNER_TEMP/archive"
          if [ "$RUNNER_OS" = Windows ]; then powershell -File dist/install.ps1; else sh dist/install.sh; fi
          try wheel "$RUNNER_TEMP/venv/$bin/inner-os"
          try npm "$RUNNER_TEMP/npm/node_modules/.bin/inner-os"
          try archive "$INNER_OS_BIN/inner-os"
      - uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7.0.2
        with:
          name: ${{ matrix.target }}
          path: dist
          overwrite: true

  publish:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@9000827ccba6bdab643e8b6fd33ac0654aef8333 # v8.0.2
        with:
          path: built
      - name: Gather the files, of which each target has its own copy of the launcher and the installers
        run: |
          mkdir dist wheels
          for folder in built/*; do cp "$folder"/* dist; done
          mv dist/*.whl wheels
      - name: Publish the archives and the installers
        env:
          GH_TOKEN: ${{ github.token }}
        run: scripts/publish github "${GITHUB_REF_NAME#v}"
      - uses: pypa/gh-action-pypi-publish@7245906fb61fa33a13554f9d5fb856fe61758086 # v1.14.3
        with:
          packages-dir: wheels
          skip-existing: true
      - uses: actions/setup-node@949feb2413d6458794dcd2491c4babbbce0c15c1 # v7.1.0
        with:
          node-version: 24
          package-manager-cache: false
      - run: scripts/publish npm "${GITHUB_REF_NAME#v}"
