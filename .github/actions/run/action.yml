name: hookproof
description: Prove that an operator's admission webhooks work, on a throwaway kind cluster

inputs:
  mode:
    description: run, or lint to read the package alone, with no cluster
    default: run
  scenario:
    description: Scenario files, separated by commas; for lint, packages too
    default: hookproof.yaml
  profile:
    description: core or full
    default: core
  kubernetes:
    description: Minor versions, separated by commas
    default: "1.34"
  shard:
    description: K/N, for one part of the profile; `hookproof gate` takes the N artifacts as one run
    default: ""
  artifact:
    description: The name of the uploaded reports, which must differ between the jobs of a matrix
    default: hookproof

outputs:
  sarif:
    description: The file that lint wrote, for github/codeql-action/upload-sarif
    value: ${{ runner.temp }}/${{ inputs.artifact }}/lint.sarif

runs:
  using: composite
  steps:
    - run: |
        echo "mode must be run or lint" >&2
        exit 2
      if: ${{ inputs.mode != 'run' && inputs.mode != 'lint' }}
      shell: bash
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        check-latest: true
    - run: make -C "$GITHUB_ACTION_PATH/../../.." build
      shell: bash
    - run: |
        hookproof=$GITHUB_ACTION_PATH/../../../bin/hookproof
        IFS=, read -ra packages <<<"$SCENARIO"
        mkdir -p "$ARTIFACTS"
        # The second call fails the step, and says why.
        "$hookproof" lint --output sarif -- "${packages[@]}" >"$ARTIFACTS/lint.sarif" || true
        exec "$hookproof" lint -- "${packages[@]}"
      if: ${{ inputs.mode == 'lint' }}
      shell: bash
      env:
        SCENARIO: ${{ inputs.scenario }}
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - run: |
        exec "$GITHUB_ACTION_PATH/../../../bin/hookproof" run --profile "$PROFILE" --k8s "$K8S" --shard "$SHARD" --artifacts "$ARTIFACTS" -- "$SCENARIO"
      if: ${{ inputs.mode == 'run' }}
      shell: bash
      env:
        SCENARIO: ${{ inputs.scenario }}
        PROFILE: ${{ inputs.profile }}
        K8S: ${{ inputs.kubernetes }}
        SHARD: ${{ inputs.shard }}
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - run: |
        "$GITHUB_ACTION_PATH/../../../bin/hookproof" report "$ARTIFACTS"
        cat "$ARTIFACTS/summary.md" >>"$GITHUB_STEP_SUMMARY"
      if: ${{ !cancelled() && inputs.mode == 'run' && inputs.shard == '' }}
      shell: bash
      env:
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - uses: actions/upload-artifact@v6
      if: ${{ !cancelled() }}
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/${{ inputs.artifact }}
        overwrite: true
