# The chart, with a certificate from cert-manager.
apiVersion: hookproof/v1
kind: Scenario
name: helm-cert-manager
revision: 3
strict: true
install:
  helm:
    chart: ../reference-operator/deploy/helm
    values:
      webhook: {certificates: cert-manager}
  namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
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
upgradeFrom:  # a change of owner: the earlier release made its own certificates
  install:
    helm:
      chart: ../reference-operator/deploy/helm
      values:
        image: {tag: earlier}
  images:
    - name: example.com/nim-operator:earlier
      go: ../reference-operator/cmd/manager
      ldflags: -X main.version=0.0.9
  certificates:
    owner: operator
