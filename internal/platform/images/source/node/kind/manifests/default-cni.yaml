# kind always applies this file. One node needs no more than the static file in /etc/cni/net.d.
apiVersion: v1
kind: ConfigMap
metadata:
  name: static-cni
  namespace: kube-system
