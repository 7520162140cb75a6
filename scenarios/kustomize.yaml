# The kustomization, with a certificate from cert-manager.
apiVersion: hookproof/v1
kind: Scenario
name: kustomize
revision: 3
strict: true
install:
  kustomize:
    path: ../reference-operator/deploy/kustomize
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
certificates:
  owner: cert-manager
cases: [../fixtures/nim, ../fixtures/nim-reference]
timeouts: {repair: 10s}
waivers:
  - check: secret-damage-heals/ca
    reason: cert-manager does not reissue when ca.crt alone has changed.
upgradeFrom:
  install:
    kustomize:
      path: ../reference-operator/deploy/kustomize
    patches:
      - kind: Deployment
        patch: |
          - {op: replace, path: /spec/template/spec/containers/0/image, value: "example.com/nim-operator:earlier"}
  images:
    - name: example.com/nim-operator:earlier
      go: ../reference-operator/cmd/manager
      ldflags: -X main.version=0.0.9
