# The reference operator with one minimal sample of each kind, for `make bench-fuzz` and `make bench-diff`.
apiVersion: hookproof/v1
kind: Scenario
name: minimal
revision: 3
install:
  helm:
    chart: ../../../reference-operator/deploy/helm
images:
  - name: example.com/nim-operator:dev
    go: ../../../reference-operator/cmd/manager
certificates:
  owner: operator
cases: [samples.yaml]
