{{- $source := include "nim.source" . }}
{{- $issuer := .Values.webhook.certManager.issuerRef }}
{{- if eq $source "cert-manager" }}
{{- if not $issuer.name }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ include "nim.secret" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
spec:
  secretName: {{ include "nim.secret" . | quote }}
  commonName: nim-operator
  dnsNames: [{{ include "nim.service" . }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {kind: {{ $issuer.kind }}, name: {{ $issuer.name | default .Release.Name | quote }}}
{{- else if and (eq $source "secret") (not .Values.webhook.secret.name) }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "nim.secret" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
data:
  ca.crt: {{ .Values.webhook.secret.caCrt | b64enc }}
  tls.crt: {{ .Values.webhook.secret.tlsCrt | b64enc }}
  tls.key: {{ .Values.webhook.secret.tlsKey | b64enc }}
{{- end }}
