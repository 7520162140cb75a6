{{- if (.Values.podDisruptionBudget).enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
spec:
  # Unlike minAvailable, this allows a drain at any number of replicas.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "nim.selectorLabels" . | nindent 6 }}
{{- end }}
