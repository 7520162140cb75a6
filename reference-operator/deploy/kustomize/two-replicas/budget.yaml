apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nim-operator
spec:
  # Unlike minAvailable, this allows a drain at any number of replicas.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nim-operator}
