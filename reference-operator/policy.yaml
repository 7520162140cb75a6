# What a release of the reference operator needs. docs/owners.md gives the reason for each skip and waiver.
apiVersion: hookproof/v1
kind: Policy
scenarios: [helm, kustomize, olm, helm-cert-manager, helm-secret, helm-three-nodes, olm-service-ca, no-webhooks, helm-no-webhooks]
kubernetes: ["1.35", "1.36", "1.37"]
profile: full
revision: 3
maxAge: 2d
skips:
  - {check: user-secret-untouched, scenarios: [helm, kustomize, olm, helm-cert-manager, helm-three-nodes, olm-service-ca]}
  - {check: rules-as-shipped, scenarios: [helm, helm-cert-manager, helm-secret, helm-three-nodes, olm-service-ca]}
  - {check: conversion-round-trips, scenarios: [helm, kustomize, olm, helm-cert-manager, helm-secret, helm-three-nodes, olm-service-ca]}
  - {check: installs-with-wait, scenarios: [kustomize, olm, olm-service-ca]}
  - {check: renders-stably, scenarios: [kustomize, olm, olm-service-ca]}
  - {check: rollback-works, scenarios: [olm, olm-service-ca]}
  - {check: upgrade-no-gap/upgrade, scenarios: [olm]}
  - {check: upgrade-no-gap/rollback, scenarios: [olm, olm-service-ca]}
  - {check: expiry-renewed, scenarios: [helm-secret]}
  - {check: expiry-renewed/ca, scenarios: [kustomize, helm-cert-manager, olm-service-ca]}
  - {check: expiry-renewed/no-rollout, scenarios: [helm, kustomize, helm-cert-manager, helm-three-nodes, olm-service-ca]}
  - {check: secret-loss-heals, scenarios: [helm-secret]}
  - {check: secret-damage-heals, scenarios: [helm-secret]}
  - {check: secret-damage-heals/ca, scenarios: [olm-service-ca]}
  - {check: registration-heals, scenarios: [kustomize]}
waivers:
  - {check: rotation-no-gap, scenarios: [olm]}
  - {check: registration-heals/rules, scenarios: [olm]}
  - {check: secret-damage-heals/key, scenarios: [olm, olm-service-ca]}
  - {check: secret-damage-heals/ca, scenarios: [kustomize, helm-cert-manager]}
webhooksOff: [no-webhooks, helm-no-webhooks]
