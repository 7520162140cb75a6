apiVersion: v1
kind: Service
metadata:
  name: nim-operator-webhook
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: nim-operator-webhook
spec:
  selector: {app.kubernetes.io/name: nim-operator}
  ports:
    - {name: webhook, port: 443, targetPort: 9443}
