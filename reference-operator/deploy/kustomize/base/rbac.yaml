apiVersion: v1
kind: ServiceAccount
metadata:
  name: nim-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nim-operator
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nim-operator], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nim-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nim-operator}
subjects:
  - {kind: ServiceAccount, name: nim-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nim-operator
rules:
  - {apiGroups: [apps.nvidia.com], resources: [nimservices, nimcaches], verbs: [get, list, watch]}
  - {apiGroups: [apps.nvidia.com], resources: [nimservices/status, nimcaches/status], verbs: [patch]}
  # To find KServe's deployment mode.
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [inferenceservice-config], verbs: [get]}
  - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nim-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nim-operator}
subjects:
  - {kind: ServiceAccount, name: nim-operator}
