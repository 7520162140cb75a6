# The operator with webhooks off.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/apps.nvidia.com_nimcaches.yaml
  - crds/apps.nvidia.com_nimservices.yaml
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
