apiVersion: v1
kind: Namespace
metadata:
  name: nim-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
