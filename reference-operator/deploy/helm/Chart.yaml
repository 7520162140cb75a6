apiVersion: v2
name: nim-operator
description: hookproof's reference operator for NIMService and NIMCache
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
