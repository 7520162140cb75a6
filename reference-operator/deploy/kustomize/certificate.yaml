apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: nim-operator
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: nim-operator-webhook
spec:
  secretName: nim-operator-webhook
  commonName: nim-operator
  dnsNames: [nim-operator-webhook.nim-system.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: nim-operator}
