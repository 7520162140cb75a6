{{- $source := include "nim.source" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nim.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "nim.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "nim.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- if has $source (list "self-signed" "secret") }}
      initContainers:
        - name: certificate
          {{- include "nim.container" . | nindent 10 }}
            - init
      {{- end }}
      containers:
        - name: manager
          {{- include "nim.container" . | nindent 10 }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            {{- if $source }}
            - {name: webhook, containerPort: 9443}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 1
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
      {{- if $source }}
      volumes:
        - name: certificate
          secret:
            secretName: {{ include "nim.secret" . | quote }}
            {{- if eq $source "self-signed" }}
            # The init container makes the Secret. The CA's key stays out of the pod's files.
            optional: true
            items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
            {{- end }}
      {{- end }}
