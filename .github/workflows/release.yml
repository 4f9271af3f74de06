# Builds the packages on each platform, and attaches them to a draft release. It publishes to no registry.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The static commands need glibc 2.34 or later to be built with, for its built-in resolver.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable
      - run: make dist
      - name: Install the archive and run its demo
        run: |
          dist/install.sh --prefix "$RUNNER_TEMP"
          "$RUNNER_TEMP/bin/onrecord" demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/onrecord-*

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Gather the packages, with one npm package for all platforms
        run: |
          mkdir dist npm
          for platform in built/*; do
            cp "$platform"/* dist
            tar -xzf "$platform"/*.tgz -C npm
          done
          npm pack --pack-destination dist ./npm/package
          scripts/finish-release dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag dist/*
