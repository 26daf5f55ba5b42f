name: Release

on:
  push:
    tags: [v*]
  # By hand, it builds the archives and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      matrix:
        arch: [x86_64, aarch64]
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/toolchain
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: rustup target add "$ARCH-unknown-linux-gnu"
      - run: scripts/release "$ARCH" dist
      - uses: actions/upload-artifact@v7
        with:
          name: release-${{ matrix.arch }}
          path: dist
          overwrite: true

  publish:
    needs: build
    if: ${{ github.event_name == 'push' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: release-*
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." dist/*
