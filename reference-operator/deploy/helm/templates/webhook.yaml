{{- if .Values.webhook.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "nim.service" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
spec:
  selector: {{- include "nim.selectorLabels" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: 9443}
---
# This role also owns the configurations that the operator registers, so they go when it does: at
# uninstall, and when webhooks are turned off.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "nim.clusterName" . }}.webhooks
  labels:
    {{- include "nim.labels" . | nindent 4 }}
    {{ include "nim.ownerLabel" . }}: {{ .Release.Namespace | quote }}
  annotations:
    # After a change of source, this tells the old pods to leave the configurations to the new ones.
    webhookcert/source: {{ .Values.webhook.certificates }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [{{ include "nim.clusterName" . | quote }}]
    verbs: [create, patch]
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "nim.clusterName" . }}.webhooks
  labels: {{- include "nim.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "nim.clusterName" . }}.webhooks}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
