# The chart on three nodes, with two replicas, a budget and a NetworkPolicy.
apiVersion: hookproof/v1
kind: Scenario
name: helm-three-nodes
revision: 3
strict: true
nodes: 3
install:
  helm:
    chart: ../reference-operator/deploy/helm
    values:
      replicas: 2
      podDisruptionBudget: {enabled: true}
      networkPolicy: {enabled: true}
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
