{{- /* Refuses the combinations of values that the schema cannot. */}}
{{- with .Values.webhook }}
{{- $pem := compact (list .secret.caCrt .secret.tlsCrt .secret.tlsKey) }}
{{- if not .enabled }}
{{- else if and (ne .certificates "secret") (or .secret.name $pem) }}
{{- fail (printf "webhook.secret is set, but webhook.certificates is %s: set it to secret" .certificates) }}
{{- else if and (ne .certificates "cert-manager") .certManager.issuerRef.name }}
{{- fail (printf "webhook.certManager.issuerRef is set, but webhook.certificates is %s: set it to cert-manager" .certificates) }}
{{- else if and .secret.name $pem }}
{{- fail "give webhook.secret.name, or caCrt, tlsCrt and tlsKey, but not both" }}
{{- else if and (eq .certificates "secret") (not .secret.name) (ne (len $pem) 3) }}
{{- fail "webhook.certificates=secret needs webhook.secret.name, or all of webhook.secret.caCrt, tlsCrt and tlsKey" }}
{{- else if and (eq .certManager.issuerRef.kind "ClusterIssuer") (not .certManager.issuerRef.name) }}
{{- fail "webhook.certManager.issuerRef.kind=ClusterIssuer needs webhook.certManager.issuerRef.name" }}
{{- else }}
{{- range $pem }}
{{- if not (contains "-----BEGIN " .) }}
{{- fail "webhook.secret.caCrt, tlsCrt and tlsKey must be PEM text, not base64 or a file name: use --set-file" }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
