name: R CMD check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    env:
      MAKEFLAGS: -j3
      # The sample of the tests that CRAN runs.
      NOT_CRAN: "false"
    steps:
      - uses: actions/checkout@v4
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      # Windows has no driver here, so it tries the package without OpenCL.
      - name: Install PoCL (Linux)
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes ocl-icd-libopencl1 pocl-opencl-icd
      - name: Install PoCL (macOS)
        if: runner.os == 'macOS'
        run: brew install pocl
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: any::rcmdcheck
      - uses: r-lib/actions/check-r-package@v2
        with:
          args: c("--no-manual", "--as-cran")
          error-on: '"warning"'
