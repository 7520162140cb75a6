apiVersion: v1
kind: Service
metadata:
  name: nim-operator-webhook
  namespace: nim-system
spec:
  selector: {app.kubernetes.io/name: nim-operator}
  ports:
    - {name: webhook, port: 443, targetPort: 9443}
