# The bundle for OpenShift's service CA, which on kind is a stand-in.
apiVersion: hookproof/v1
kind: Scenario
name: olm-service-ca
revision: 3
strict: true
install:
  olm:
    bundle: ../reference-operator/deploy/bundle-service-ca
  namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}
images:
  - name: example.com/nim-operator:dev
    go: ../reference-operator/cmd/manager
certificates:
  owner: service-ca
cases: [../fixtures/nim, ../fixtures/nim-reference]
timeouts: {repair: 10s}
waivers:
  - check: secret-damage-heals/key
    reason: The service CA never looks at tls.key.
upgradeFrom:
  install:
    olm:
      bundle: ../reference-operator/deploy/bundle-service-ca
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
