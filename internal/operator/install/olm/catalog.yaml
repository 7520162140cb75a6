# $name and $image are filled in. The harness's label keeps these from being taken for the operator's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $name
  labels: {hookproof/own: catalog}
spec:
  selector:
    matchLabels: {app: $name}
  template:
    metadata:
      labels: {app: $name, hookproof/own: catalog}
    spec:
      # A cluster's own OLM may have its namespace restricted.
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: opm
          image: $image
          args: [serve, /catalog]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            # Without subPath, opm would also walk the volume's hidden copy of the file.
            - {name: catalog, mountPath: /catalog/catalog.json, subPath: catalog.json}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: catalog, configMap: {name: $name}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: $name
  labels: {hookproof/own: catalog}
spec:
  selector: {app: $name}
  ports:
    - port: 50051
---
# That namespace may also let no traffic in by default.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: $name
  labels: {hookproof/own: catalog}
spec:
  podSelector:
    matchLabels: {app: $name}
  ingress:
    - ports: [{port: 50051}]
