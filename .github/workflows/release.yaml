name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  matrix:
    uses: ./.github/workflows/matrix.yaml
    with:
      kubernetes: '["1.35", "1.36", "1.37"]'

  build:
    needs: matrix
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod names the least version, and a binary needs the newest patch.
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: actions/download-artifact@v7
        with:
          name: signoff
          path: artifacts
      - run: make release-files
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
          overwrite: true

  # The only job that may write, and it runs none of the repository's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --notes-file dist/gate.md
        env:
          GH_TOKEN: ${{ github.token }}
