# For https://pre-commit.com. `args` are the scenarios or packages of one operator.
- id: hookproof-lint
  name: hookproof lint
  description: Finds the faults of admission webhooks that show in a chart, a kustomization, a bundle or manifests.
  # The language golang would build every program of this repository.
  language: script
  entry: hack/pre-commit.sh
  args: [hookproof.yaml]
  files: \.(ya?ml|tpl|json)$
  pass_filenames: false
