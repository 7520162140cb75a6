# Every scenario on each version, with the profile full, and then the gate. The nightly run and a release both call it.
name: Matrix

on:
  workflow_call:
    inputs:
      kubernetes:
        description: A JSON list of minor versions
        type: string
        required: true

permissions:
  contents: read

env:
  HOOKPROOF_IMAGES: upstream
  BUILT: bin/built

jobs:
  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make operator-images SCENARIO=all
      - uses: actions/upload-artifact@v6
        with:
          name: operator-images
          path: bin/built
          retention-days: 3
          overwrite: true

  cell:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        scenario: [helm, kustomize, olm, helm-cert-manager, helm-secret, helm-three-nodes, olm-service-ca, no-webhooks, helm-no-webhooks]
        kubernetes: ${{ fromJSON(inputs.kubernetes) }}
        shard: [1, 2, 3]
        # These have one check.
        exclude:
          - {scenario: no-webhooks, shard: 2}
          - {scenario: no-webhooks, shard: 3}
          - {scenario: helm-no-webhooks, shard: 2}
          - {scenario: helm-no-webhooks, shard: 3}
    env:
      SHARD: ${{ matrix.shard }}/${{ endsWith(matrix.scenario, 'no-webhooks') && 1 || 3 }}
      SCENARIO: ${{ matrix.scenario }}
      K8S: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v7
        with:
          name: operator-images
          path: bin/built
      - run: make setup e2e PROFILE=full
      # With the attempt in its name, a second try stands beside the first, and cannot outvote it.
      - uses: actions/upload-artifact@v6
        if: ${{ always() }}
        with:
          name: cell-${{ matrix.scenario }}-${{ matrix.kubernetes }}-${{ matrix.shard }}-attempt${{ github.run_attempt }}
          path: artifacts

  gate:
    needs: cell
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v7
        with:
          pattern: cell-*
          path: artifacts
      - run: make gate
        if: ${{ !cancelled() }}
      - run: cat artifacts/summary.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: signoff
          path: artifacts
          overwrite: true
