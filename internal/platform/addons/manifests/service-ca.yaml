# Operators find the service CA by this API. The stand-in itself does not use it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicecas.operator.openshift.io
spec:
  group: operator.openshift.io
  scope: Cluster
  names: {kind: ServiceCA, plural: servicecas}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: service-ca
---
# The cluster is thrown away, and the add-on's own permissions are not under test.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hookproof-service-ca
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: service-ca, namespace: hookproof-service-ca}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stand-in
spec:
  selector:
    matchLabels: {app: stand-in}
  template:
    metadata:
      labels: {app: stand-in}
    spec:
      serviceAccountName: service-ca
      containers:
        - name: stand-in
          image: $standInImage
          env:
            - {name: SSL_CERT_FILE, value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}
          volumeMounts:
            - {name: signing-key, mountPath: /signing-key}
      volumes:
        - {name: signing-key, secret: {secretName: signing-key}}
