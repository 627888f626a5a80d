name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    name: Lint, and test the wheel built from the sdist
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: .ci/run

  variants:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Clang, cc: clang, options: "" }
          - { name: Oldest dependencies, cc: gcc, options: --oldest }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python dev.py test ${{ matrix.options }}
        env:
          CC: ${{ matrix.cc }}

  aarch64:
    name: Kernels on aarch64, emulated
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: |
          dpkg --add-architecture arm64
          apt-get update
          apt-get install -y --no-install-recommends python3-venv gcc libc6-dev \
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user \
            libpython3-dev:arm64 libstdc++6:arm64
      - run: python3 dev.py aarch64

  wheels:
    uses: ./.github/workflows/wheels.yml
