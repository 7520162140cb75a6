name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  matrix:
    uses: ./.github/workflows/matrix.yaml
    with:
      kubernetes: '["1.32", "1.33", "1.34", "1.35", "1.36", "1.37"]'

  defects:
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    env:
      HOOKPROOF_IMAGES: upstream
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make setup defects
      - uses: actions/upload-artifact@v6
        if: ${{ always() }}
        with:
          name: defects
          path: artifacts
          overwrite: true
