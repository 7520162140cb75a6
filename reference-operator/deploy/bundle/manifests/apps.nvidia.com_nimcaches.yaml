---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nimcaches.apps.nvidia.com
spec:
  group: apps.nvidia.com
  names:
    kind: NIMCache
    listKind: NIMCacheList
    plural: nimcaches
    singular: nimcache
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              certConfig:
                properties:
                  mountPath:
                    type: string
                  name:
                    type: string
                required:
                - mountPath
                - name
                type: object
              env:
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    valueFrom:
                      properties:
                        configMapKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              default: ""
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                            fieldPath:
                              type: string
                          required:
                          - fieldPath
                          type: object
                          x-kubernetes-map-type: atomic
                        fileKeyRef:
                          properties:
                            key:
                              type: string
                            optional:
                              default: false
                              type: boolean
                            path:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                          x-kubernetes-map-type: atomic
                        resourceFieldRef:
                          properties:
                            containerName:
                              type: string
                            divisor:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            resource:
                              type: string
                          required:
                          - resource
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              default: ""
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - name
                  type: object
                type: array
              groupID:
                format: int64
                type: integer
              initContainers:
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      items:
                        type: string
                      type: array
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    default: ""
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    default: false
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    default: ""
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    image:
                      properties:
                        pullPolicy:
                          type: string
                        pullSecrets:
                          items:
                            type: string
                          type: array
                        repository:
                          type: string
                        tag:
                          type: string
                      required:
                      - repository
                      - tag
                      type: object
                    name:
                      type: string
                    workingDir:
                      type: string
                  required:
                  - image
                  - name
                  type: object
                type: array
              nodeSelector:
                additionalProperties:
                  type: string
                type: object
              proxy:
                properties:
                  certConfigMap:
                    type: string
                  httpProxy:
                    type: string
                  httpsProxy:
                    type: string
                  noProxy:
                    type: string
                type: object
              resources:
                properties:
                  cpu:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                type: object
              runtimeClassName:
                type: string
              source:
                properties:
                  dataStore:
                    properties:
                      authSecret:
                        minLength: 1
                        type: string
                      datasetName:
                        type: string
                      endpoint:
                        pattern: ^https?://.*/v1/hf/?$
                        type: string
                      modelName:
                        type: string
                      modelPuller:
                        minLength: 1
                        type: string
                      namespace:
                        default: default
                        type: string
                      pullSecret:
                        minLength: 1
                        type: string
                      revision:
                        minLength: 1
                        type: string
                    required:
                    - authSecret
                    - endpoint
                    - modelPuller
                    - namespace
                    - pullSecret
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of modelName and datasetName
                      rule: has(self.modelName) != has(self.datasetName)
                  hf:
                    properties:
                      authSecret:
                        minLength: 1
                        type: string
                      datasetName:
                        type: string
                      endpoint:
                        pattern: ^https?://.*$
                        type: string
                      modelName:
                        type: string
                      modelPuller:
                        minLength: 1
                        type: string
                      namespace:
                        minLength: 1
                        type: string
                      pullSecret:
                        minLength: 1
                        type: string
                      revision:
                        minLength: 1
                        type: string
                    required:
                    - authSecret
                    - endpoint
                    - modelPuller
                    - namespace
                    - pullSecret
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of modelName and datasetName
                      rule: has(self.modelName) != has(self.datasetName)
                  ngc:
                    properties:
                      authSecret:
                        type: string
                      model:
                        properties:
                          buildable:
                            type: boolean
                          engine:
                            type: string
                          gpus:
                            items:
                              properties:
                                ids:
                                  items:
                                    type: string
                                  type: array
                                product:
                                  type: string
                              type: object
                            type: array
                          lora:
                            type: boolean
                          precision:
                            type: string
                          profiles:
                            items:
                              type: string
                            type: array
                          qosProfile:
                            type: string
                          tensorParallelism:
                            type: string
                        type: object
                      modelEndpoint:
                        type: string
                      modelPuller:
                        type: string
                        x-kubernetes-validations:
                        - message: modelPuller cannot be changed
                          rule: self == oldSelf
                      pullSecret:
                        type: string
                    required:
                    - authSecret
                    - modelPuller
                    type: object
                    x-kubernetes-validations:
                    - message: use model or modelEndpoint, not both
                      rule: '!(has(self.model) && has(self.modelEndpoint))'
                type: object
                x-kubernetes-validations:
                - message: set exactly one of ngc, dataStore and hf
                  rule: '[has(self.ngc), has(self.dataStore), has(self.hf)].exists_one(given,
                    given)'
              storage:
                properties:
                  hostPath:
                    type: string
                  pvc:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      create:
                        type: boolean
                      name:
                        type: string
                      size:
                        type: string
                      storageClass:
                        type: string
                      subPath:
                        type: string
                      volumeAccessMode:
                        type: string
                    type: object
                type: object
              tolerations:
                items:
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                    operator:
                      type: string
                    tolerationSeconds:
                      format: int64
                      type: integer
                    value:
                      type: string
                  type: object
                type: array
              userID:
                format: int64
                type: integer
            required:
            - source
            - storage
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              profiles:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              pvc:
                type: string
              state:
                type: string
              type:
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
