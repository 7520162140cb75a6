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
    description: Minor versions, separated by commas; by default hookproof's own
    default: ""
  shard:
    description: K/N, for one part of the profile; `hookproof gate` takes the N artifacts as one run
    default: ""
  artifact:
    description: The name of the uploaded reports, which must differ between the jobs of a matrix
    default: hookproof

outputs:
  sarif:
    description: The file that lint wrote, for github/codeql-action/upload-sarif; empty if lint could not read the package
    value: ${{ steps.lint.outputs.sarif }}

runs:
  using: composite
  steps:
    - run: |
        echo "mode must be run or lint" >&2
        exit 2
      if: ${{ inputs.mode != 'run' && inputs.mode != 'lint' }}
      shell: bash
    # setup-go is not used, since its Go and its GOTOOLCHAIN would stay for the operator's build and for all later steps.
    - id: source
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        echo "digest=$(find go.mod go.sum cmd internal pkg -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
      shell: bash
    - id: cache
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/.hookproof-bin
        key: hookproof-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - run: go build -C "$GITHUB_ACTION_PATH/../../.." -buildvcs=false -o "$RUNNER_TEMP/.hookproof-bin/" ./cmd/hookproof
      if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      env: {GOTOOLCHAIN: auto, GOWORK: "off", GOFLAGS: "", CGO_ENABLED: "0"}
    - id: lint
      run: |
        hookproof=$RUNNER_TEMP/.hookproof-bin/hookproof
        IFS=, read -ra packages <<<"$SCENARIO"
        mkdir -p "$ARTIFACTS"
        # Status 1 is a finding. After any other failure the file is empty, and its upload would fail too.
        if "$hookproof" lint --k8s "${K8S%%,*}" --output sarif -- "${packages[@]}" >"$ARTIFACTS/lint.sarif" || (($? == 1)); then
          echo "sarif=$ARTIFACTS/lint.sarif" >>"$GITHUB_OUTPUT"
        else
          rm "$ARTIFACTS/lint.sarif"
        fi
        exec "$hookproof" lint --k8s "${K8S%%,*}" -- "${packages[@]}"
      if: ${{ inputs.mode == 'lint' }}
      shell: bash
      env:
        SCENARIO: ${{ inputs.scenario }}
        K8S: ${{ inputs.kubernetes }}
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - run: |
        exec "$RUNNER_TEMP/.hookproof-bin/hookproof" run --profile "$PROFILE" --k8s "$K8S" --shard "$SHARD" --artifacts "$ARTIFACTS" -- "$SCENARIO"
      if: ${{ inputs.mode == 'run' }}
      shell: bash
      env:
        SCENARIO: ${{ inputs.scenario }}
        PROFILE: ${{ inputs.profile }}
        K8S: ${{ inputs.kubernetes }}
        SHARD: ${{ inputs.shard }}
        ARTIFACTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - run: |
        "$RUNNER_TEMP/.hookproof-bin/hookproof" report "$ARTIFACTS"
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
        if-no-files-found: ignore
        overwrite: true
