version: 2
updates:
  - package-ecosystem: github-actions
    directories: [/, /.github/actions/run]
    schedule: {interval: weekly}
  # In one pull request, since the two modules must keep the same versions.
  - package-ecosystem: gomod
    directories: [/, /offline]
    schedule: {interval: weekly}
    groups:
      go:
        patterns: ["*"]
