{{- $source := include "nim.source" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nim-operator], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  {{- if has $source (list "self-signed" "secret") }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "nim.secret" . | quote }}]
    verbs: [get, list, watch{{ if eq $source "self-signed" }}, create, patch, update{{ end }}]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "nim.clusterName" . | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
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
  name: {{ include "nim.clusterName" . | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "nim.clusterName" . | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}
