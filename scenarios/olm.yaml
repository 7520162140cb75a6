# The bundle, with webhooks that OLM registers and makes the certificate for.
apiVersion: hookproof/v1
kind: Scenario
name: olm
revision: 3
strict: true
install:
  olm:
    bundle: ../reference-operator/deploy/bundle
  namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
certificates:
  owner: olm
cases: [../fixtures/nim, ../fixtures/nim-reference]
timeouts: {repair: 15s}
waivers:
  - check: rotation-no-gap
    reason: OLM replaces its CA with no overlap.
  - check: secret-damage-heals/key
    reason: OLM never looks at tls.key.
  - check: registration-heals/rules
    reason: OLM notices a missing configuration, and not an edited one.
upgradeFrom:
  install:
    olm:
      bundle: ../reference-operator/deploy/bundle
    patches:
      - kind: ClusterServiceVersion
        patch: |
          - {op: replace, path: /metadata/name, value: nim-operator.v0.0.9}
          - {op: replace, path: /spec/version, value: 0.0.9}
          - {op: replace, path: /spec/install/spec/deployments/0/spec/template/spec/containers/0/image, value: "example.com/nim-operator:earlier"}
  images:
    - name: example.com/nim-operator:earlier
      go: ../reference-operator/cmd/manager
      ldflags: -X main.version=0.0.9
