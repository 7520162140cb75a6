# An operator whose certificate is cert-manager's. The tests edit its text.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  scope: Namespaced
  names: {kind: Widget}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {properties: {spec: {properties: {size: {}}}}}}}
    - {name: v2, served: true, schema: {openAPIV3Schema: {properties: {spec: {properties: {size: {type: integer}}}}}}}
---
apiVersion: v1
kind: Service
metadata: {name: hooks-webhook}
spec: {selector: {app: widgets}, ports: [{port: 443, targetPort: 9443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: widgets, tier: hooks}}
    spec:
      containers:
        - name: manager
          ports: [{name: webhook, containerPort: 9443}]
          readinessProbe: {}
          volumeMounts: [{name: pair, mountPath: /pair}]
      volumes: [{name: pair, secret: {secretName: serving-cert}}]
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: self}, spec: {selfSigned: {}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving}, spec: {dnsNames: [hooks-webhook.ops.svc], secretName: "serving-cert", issuerRef: {name: "self"}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets, annotations: {cert-manager.io/inject-ca-from: ops/serving}}
webhooks:
  - name: v.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: ops, name: hooks-webhook, path: /admit}}
    rules: [{operations: [CREATE, UPDATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}]
