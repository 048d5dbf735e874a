name: Test and report

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  report:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/pdmlib
          key: data-${{ hashFiles('pdmlib/datasets/registry.csv') }}
      - run: bash .ci/run
      - run: make report
      - uses: actions/upload-artifact@v4
        with:
          name: report-python-${{ matrix.python }}
          path: |
            report.html
            figures/
          if-no-files-found: error
