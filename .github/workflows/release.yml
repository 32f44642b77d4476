# Pushing a tag such as v0.2.0 tests, builds and publishes every package. docs/install.md says what must be set up first.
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
      RUSTUP_TOOLCHAIN: stable
      INNER_OS_DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - name: Check the tag and the machine
        run: |
          test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
          test "$(rustc --print host-tuple)" = "$TARGET"
      - run: cargo test --locked
      - run: scripts/package
      - name: Install each package, and try it
        run: |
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
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Gather the files, of which each target has its own copy of the launcher and the installers
        run: |
          mkdir dist wheels
          for folder in built/*; do cp "$folder"/* dist; done
          mv dist/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
          skip-existing: true
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Publish to npm, with the launcher after the packages that it needs
        run: |
          for package in ./dist/inner-os-{linux,darwin,win32}-*.tgz "./dist/inner-os-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --access public "$package"
          done
      - name: Publish the archives and the installers
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes \
            dist/*.tar.gz dist/*.zip dist/*.sha256 dist/install.*
