apiVersion: apps.nvidia.com/v1alpha1
kind: NIMService
metadata:
  name: minimal
spec:
  image: {repository: example.test/nim, tag: v1}
  authSecret: api-key
  storage:
    emptyDir: {}
---
apiVersion: apps.nvidia.com/v1alpha1
kind: NIMCache
metadata:
  name: minimal
spec:
  source:
    ngc: {authSecret: api-key, modelPuller: "example.test/nim:v1"}
  storage:
    pvc: {name: models}
