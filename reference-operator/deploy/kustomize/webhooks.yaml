# Written by `make generate`. Do not edit.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    cert-manager.io/inject-ca-from: nim-system/nim-operator-webhook
  name: nim-operator
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nim-operator-webhook
      namespace: nim-system
      path: /mutate-nimservice
  failurePolicy: Fail
  name: default.nimservice.apps.nvidia.com
  namespaceSelector: {}
  objectSelector: {}
  rules:
  - apiGroups:
    - apps.nvidia.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - nimservices
    scope: '*'
  sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    cert-manager.io/inject-ca-from: nim-system/nim-operator-webhook
  name: nim-operator
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nim-operator-webhook
      namespace: nim-system
      path: /validate-nimservice
  failurePolicy: Fail
  name: validate.nimservice.apps.nvidia.com
  namespaceSelector: {}
  objectSelector: {}
  rules:
  - apiGroups:
    - apps.nvidia.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - nimservices
    scope: '*'
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nim-operator-webhook
      namespace: nim-system
      path: /validate-nimcache
  failurePolicy: Fail
  name: validate.nimcache.apps.nvidia.com
  namespaceSelector: {}
  objectSelector: {}
  rules:
  - apiGroups:
    - apps.nvidia.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - nimcaches
    scope: '*'
  sideEffects: None
