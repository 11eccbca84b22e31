name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default.
          python-version: |
            3.15
            3.14
          cache: pip
      - run: sudo apt-get update && sudo apt-get install -y gfortran liblapack-dev
      - run: bash .ci/run
