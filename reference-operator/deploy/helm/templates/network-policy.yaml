{{- if (.Values.networkPolicy).enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "nim.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if .Values.webhook.enabled }}
    # The pod's port, not the Service's. There is no `from`, since the API server is no pod.
    - ports: [{port: 9443}]
    {{- end }}
    - ports: [{port: 8080}]
      from: [{namespaceSelector: {}}]
{{- end }}
