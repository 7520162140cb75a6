# The operator with no webhooks, no Secret and no cert-manager. ../no-webhooks.yaml is this, rendered.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nim-system
resources:
  - ../kustomize/base
