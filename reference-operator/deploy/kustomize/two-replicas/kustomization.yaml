# Two replicas, and a budget that keeps one serving through a drain.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - budget.yaml
replicas:
  - {name: nim-operator, count: 2}
