{{- define "nim.selectorLabels" -}}
app.kubernetes.io/name: nim-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nim.labels" -}}
{{ include "nim.selectorLabels" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The name of cluster-scoped objects, which releases in two namespaces must not share. */}}
{{- define "nim.clusterName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}
{{- end }}

{{/* The certificate source, or nothing with webhooks off. */}}
{{- define "nim.source" -}}
{{ if .Values.webhook.enabled }}{{ .Values.webhook.certificates }}{{ end }}
{{- end }}

{{- define "nim.service" -}}
{{ .Release.Name }}-webhook
{{- end }}

{{/* Each source has its own Secret, so that after a change of source no Secret has two writers. */}}
{{- define "nim.secret" -}}
{{ .Values.webhook.secret.name | default (printf "%s-webhook-%s" .Release.Name .Values.webhook.certificates) }}
{{- end }}

{{- define "nim.ownerLabel" -}}
apps.nvidia.com/webhooks-of
{{- end }}

{{/* What the init container and the manager share. */}}
{{- define "nim.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
env:
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: KSERVE_NAMESPACE, value: {{ .Values.kserveNamespace | quote }}}
  - {name: ENABLE_WEBHOOKS, value: {{ .Values.webhook.enabled | quote }}}
{{- if .Values.webhook.enabled }}
  - {name: CERTIFICATE_SOURCE, value: {{ .Values.webhook.certificates }}}
volumeMounts:
  - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
args:
  - --webhook-service={{ include "nim.service" . }}
  - --webhook-secret={{ include "nim.secret" . }}
  - --webhook-configuration={{ include "nim.clusterName" . }}
  - --webhook-owner-selector={{ include "nim.ownerLabel" . }}={{ .Release.Namespace }},app.kubernetes.io/instance={{ .Release.Name }}
{{- end }}
{{- end }}
