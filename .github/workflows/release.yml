# Pushing a tag such as v0.1.0 builds the binaries and publishes them, named as `cargo binstall` expects.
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
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, flags: "-C relocation-model=static" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, flags: "-C relocation-model=static" }
          - { os: macos-latest, target: aarch64-apple-darwin, flags: "" }
          - { os: macos-latest, target: x86_64-apple-darwin, flags: "" }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, flags: "-C target-feature=+crt-static" }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the crate's version
        run: test "v$(cargo pkgid | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
      - name: Pack
        run: |
          name="inner-os-$TARGET-$GITHUB_REF_NAME"
          mkdir -p dist "$name/completions"
          cp "target/$TARGET/release/inner-os$([ "$RUNNER_OS" = Windows ] && echo .exe)" README.md LICENSE "$name"
          cargo run --quiet --locked -- man > "$name/inner-os.1"
          for shell in bash zsh fish powershell; do
            cargo run --quiet --locked -- completions "$shell" > "$name/completions/inner-os.$shell"
          done
          tar -czf "dist/$name.tgz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish, with checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tgz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tgz SHA256SUMS
