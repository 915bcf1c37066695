# Builds a release as artifacts of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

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
          - { platform: x86_64-linux, os: ubuntu-latest }
          - { platform: aarch64-linux, os: ubuntu-latest }
          - { platform: x86_64-windows, os: ubuntu-latest }
          - { platform: aarch64-macos, os: macos-latest }
          - { platform: x86_64-macos, os: macos-latest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update --no-self-update stable
      - if: matrix.platform == 'x86_64-windows'
        run: tests/shared/debian gcc-mingw-w64-x86-64
      - run: .ci/release build "$PLATFORM"
        env:
          PLATFORM: ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: program-${{ matrix.platform }}
          path: target/programs

  pack:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v5
        with:
          pattern: program-*
          path: target/programs
          merge-multiple: true
      # An artifact loses its files' modes.
      - run: chmod +x target/programs/*/*
      - run: .ci/release pack
      - run: .ci/release nvim && git bundle create target/dist/nvim.bundle nvim
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/dist

  try:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist
      - run: pip install --no-index --find-links dist aictx-lsp
      - run: git init --quiet && aictx resume --task "Round in parse_amount" | grep "money.py:4 parse_amount"
        working-directory: tests/fixtures/ledger
