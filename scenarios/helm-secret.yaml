# The chart, with the user's own certificate, which the harness makes. This scenario alone uses Helm 3.
apiVersion: hookproof/v1
kind: Scenario
name: helm-secret
revision: 3
strict: true
install:
  helm:
    chart: ../reference-operator/deploy/helm
    helmVersion: 3
    values:
      webhook: {certificates: secret, secret: {name: my-webhook-tls}}
  namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
certificates:
  owner: user
  secret: my-webhook-tls
cases: [../fixtures/nim, ../fixtures/nim-reference]
timeouts: {repair: 10s}
upgradeFrom:
  install:
    helm:
      chart: ../reference-operator/deploy/helm
      values:
        image: {tag: earlier}
        webhook: {certificates: secret, secret: {name: my-webhook-tls}}
  images:
    - name: example.com/nim-operator:earlier
      go: ../reference-operator/cmd/manager
      ldflags: -X main.version=0.0.9
