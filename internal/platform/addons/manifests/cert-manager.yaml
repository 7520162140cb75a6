apiVersion: v1
kind: Namespace
metadata:
  name: cert-manager
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cert-manager
---
# The cluster is thrown away, and the add-on's own permissions are not under test.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hookproof-cert-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: cert-manager, namespace: cert-manager}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager
spec:
  selector:
    matchLabels: {app: cert-manager}
  template:
    metadata:
      labels: {app: cert-manager}
    spec:
      serviceAccountName: cert-manager
      containers:
        - name: cert-manager
          image: $controllerImage
          args:
            - --leader-elect=false
            - --cluster-resource-namespace=cert-manager
            - --controllers=issuers,clusterissuers
            - --controllers=certificates-trigger,certificates-key-manager,certificates-request-manager
            - --controllers=certificates-issuing,certificates-readiness,certificates-revision-manager
            - --controllers=certificaterequests-approver,certificaterequests-issuer-selfsigned,certificaterequests-issuer-ca
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager-cainjector
spec:
  selector:
    matchLabels: {app: cert-manager-cainjector}
  template:
    metadata:
      labels: {app: cert-manager-cainjector}
    spec:
      serviceAccountName: cert-manager
      containers:
        - name: cert-manager-cainjector
          image: $injectorImage
          args: [--leader-elect=false]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cert-manager-webhook
spec:
  selector:
    matchLabels: {app: cert-manager-webhook}
  template:
    metadata:
      labels: {app: cert-manager-webhook}
    spec:
      serviceAccountName: cert-manager
      containers:
        - name: cert-manager-webhook
          image: $webhookImage
          args:
            - --secure-port=10250
            - --dynamic-serving-ca-secret-namespace=cert-manager
            - --dynamic-serving-ca-secret-name=cert-manager-webhook-ca
            - --dynamic-serving-dns-names=cert-manager-webhook.cert-manager.svc
          readinessProbe:
            httpGet: {path: /healthz, port: 6080}
            periodSeconds: 1
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: cert-manager-webhook
spec:
  selector: {app: cert-manager-webhook}
  ports:
    - {port: 443, targetPort: 10250}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: cert-manager-webhook
  annotations:
    cert-manager.io/inject-ca-from-secret: cert-manager/cert-manager-webhook-ca
webhooks:
  - name: webhook.cert-manager.io
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: cert-manager, name: cert-manager-webhook, path: /mutate}
    rules:
      - {apiGroups: [cert-manager.io], apiVersions: [v1], operations: [CREATE], resources: [certificaterequests]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: cert-manager-webhook
  annotations:
    cert-manager.io/inject-ca-from-secret: cert-manager/cert-manager-webhook-ca
webhooks:
  - name: webhook.cert-manager.io
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: cert-manager, name: cert-manager-webhook, path: /validate}
    rules:
      - {apiGroups: [cert-manager.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: ["*/*"]}
