apiVersion: apps/v1
kind: Deployment
metadata:
  name: nim-operator
spec:
  template:
    spec:
      containers:
        - name: manager
          args: [--webhook-service=nim-operator-webhook]
          env:
            - {name: ENABLE_WEBHOOKS, value: "true"}
            - {name: CERTIFICATE_SOURCE, value: external}
          ports:
            - {name: webhook, containerPort: 9443}
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: certificate
          secret: {secretName: nim-operator-webhook}
