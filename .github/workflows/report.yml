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
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/cache@v5
        with:
          path: ~/.cache/pdmlib
          key: data-${{ hashFiles('pdmlib/datasets/registry.csv') }}
      - run: bash .ci/run
      - run: make report
      - uses: actions/upload-artifact@v6
        with:
          name: report-python-${{ matrix.python }}
          path: |
            report.html
            figures/
          if-no-files-found: error
