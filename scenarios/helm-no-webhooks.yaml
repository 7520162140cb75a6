# The chart with webhooks off, reached by an upgrade from webhooks on.
apiVersion: hookproof/v1
kind: Scenario
name: helm-no-webhooks
revision: 3
strict: true
install:
  helm:
    chart: ../reference-operator/deploy/helm
    values:
      webhook: {enabled: false}
  namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
webhooks: false
cases: [../fixtures/nim, ../fixtures/nim-reference]
upgradeFrom:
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
