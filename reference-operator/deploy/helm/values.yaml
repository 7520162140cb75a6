image:
  repository: example.com/nim-operator
  tag: ""  # the chart's appVersion if empty
  pullPolicy: IfNotPresent

replicas: 1
# With two replicas, this keeps one serving through a drain. It never blocks one.
podDisruptionBudget:
  enabled: false
# Lets only the ports of the webhooks and the metrics be reached.
networkPolicy:
  enabled: false

resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 256Mi}

# KServe's namespace. If empty, the operator looks for KServe's Deployment.
kserveNamespace: ""

webhook:
  enabled: true
  # Who makes the serving certificate: self-signed (the operator), cert-manager or secret (you).
  certificates: self-signed

  certManager:
    # Your Issuer or ClusterIssuer, which must fill ca.crt. With no name, the chart makes a self-signed Issuer.
    issuerRef:
      name: ""
      kind: Issuer

  # Either the name of your Secret with ca.crt, tls.crt and tls.key, or all three as PEM text.
  # The certificate must name <release>-webhook.<namespace>.svc.
  secret:
    name: ""
    caCrt: ""
    tlsCrt: ""
    tlsKey: ""
