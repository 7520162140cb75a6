apiVersion: v1
kind: Namespace
metadata:
  name: olm
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: olm
---
# The cluster is thrown away, and the add-on's own permissions are not under test.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hookproof-olm
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: olm, namespace: olm}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: olm-operator
spec:
  selector:
    matchLabels: {app: olm-operator}
  template:
    metadata:
      labels: {app: olm-operator}
    spec:
      serviceAccountName: olm
      containers:
        - name: olm-operator
          image: $olmImage
          command: [/bin/olm, --namespace=olm, --writeStatusName=]
          readinessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 5
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog-operator
spec:
  selector:
    matchLabels: {app: catalog-operator}
  template:
    metadata:
      labels: {app: catalog-operator}
    spec:
      serviceAccountName: olm
      containers:
        - name: catalog-operator
          image: $olmImage
          command:
            - /bin/catalog
            - --namespace=olm
            - --util-image=$olmImage
            - --opmImage=$opmImage
            - --set-workload-user-id=true
            - --writeStatusName=
          readinessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 5
