# For https://pre-commit.com. `args` are the scenarios or packages of one operator.
- id: hookproof-lint
  name: hookproof lint
  description: Finds the faults of admission webhooks that show in a chart, a kustomization, a bundle or manifests.
  language: golang
  entry: hookproof lint
  args: [hookproof.yaml]
  files: \.(ya?ml|tpl|json)$
  pass_filenames: false
