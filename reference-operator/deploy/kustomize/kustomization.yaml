# The operator with webhooks on, and a certificate from cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nim-system
resources:
  - base
  - certificate.yaml
  - service.yaml
  - webhooks.yaml
# components: [two-replicas]
patches:
  - path: enable-webhooks.yaml
  # Readiness compares the served certificate with each caBundle.
  - target: {kind: ClusterRole, name: nim-operator}
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: [admissionregistration.k8s.io]
          resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
          verbs: [list, watch]
# kustomize does not know that these strings hold the namespace.
replacements:
  - source: {kind: Service, name: nim-operator-webhook, fieldPath: metadata.namespace}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {group: admissionregistration.k8s.io}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
