name: hookproof
description: Prove that an operator's admission webhooks work, on a throwaway kind cluster

inputs:
  scenario:
    description: Scenario files, separated by commas
    default: hookproof.yaml
  profile:
    description: core or full
    default: core
  kubernetes:
    description: Minor versions, separated by commas
    default: "1.34"
  artifact:
    description: The name of the uploaded reports, which must differ between the jobs of a matrix
    default: hookproof

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        check-latest: true
    - run: make -C "$GITHUB_ACTION_PATH/../../.." build
      shell: bash
    - run: |
        exec "$GITHUB_ACTION_PATH/../../../bin/hookproof" run --profile "$PROFILE" --k8s "$K8S" --artifacts "$ARTIFACTS" -- "$SCENARIO"
      shell: bash
      env:
        SCENARIO: ${{ inputs.scenario }}
        PROFILE: ${{ inputs.profile }}
        K8S: ${{ inputs.kubernetes }}
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - run: |
        "$GITHUB_ACTION_PATH/../../../bin/hookproof" report "$ARTIFACTS"
        cat "$ARTIFACTS/summary.md" >>"$GITHUB_STEP_SUMMARY"
      if: ${{ !cancelled() }}
      shell: bash
      env:
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - uses: actions/upload-artifact@v6
      if: ${{ !cancelled() }}
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/${{ inputs.artifact }}
        overwrite: true
