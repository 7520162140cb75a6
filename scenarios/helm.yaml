# The chart, with certificates that the operator makes and renews.
apiVersion: hookproof/v1
kind: Scenario
name: helm
revision: 3
strict: true
install:
  helm:
    chart: ../reference-operator/deploy/helm
  namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
certificates:
  owner: operator
cases: [../fixtures/nim, ../fixtures/nim-reference]
timeouts: {repair: 10s}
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
