# The kustomization with webhooks off.
apiVersion: hookproof/v1
kind: Scenario
name: no-webhooks
revision: 3
strict: true
webhooks: false
install:
  kustomize:
    path: ../reference-operator/deploy/no-webhooks
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
cases: [../fixtures/nim, ../fixtures/nim-reference]
