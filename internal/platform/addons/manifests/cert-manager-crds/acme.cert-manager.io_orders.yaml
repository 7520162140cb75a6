---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: orders.acme.cert-manager.io
spec:
  group: acme.cert-manager.io
  names:
    categories:
    - cert-manager
    - cert-manager-acme
    kind: Order
    listKind: OrderList
    plural: orders
    singular: order
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .spec.issuerRef.name
      name: Issuer
      priority: 1
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - description: CreationTimestamp is a timestamp representing the server time when
        this object was created. It is not guaranteed to be set in happens-before
        order across separate operations. Clients may not set this value. It is represented
        in RFC3339 form and is in UTC.
      jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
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
              commonName:
                type: string
              dnsNames:
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              duration:
                type: string
              ipAddresses:
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              issuerRef:
                properties:
                  group:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                required:
                - name
                type: object
              profile:
                type: string
              replaces:
                type: string
              request:
                format: byte
                type: string
            required:
            - issuerRef
            - request
            type: object
          status:
            properties:
              authorizations:
                items:
                  properties:
                    challenges:
                      items:
                        properties:
                          token:
                            type: string
                          type:
                            type: string
                          url:
                            type: string
                        required:
                        - token
                        - type
                        - url
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    identifier:
                      type: string
                    initialState:
                      enum:
                      - valid
                      - ready
                      - pending
                      - processing
                      - invalid
                      - expired
                      - errored
                      type: string
                    url:
                      type: string
                    wildcard:
                      type: boolean
                  required:
                  - url
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              certificate:
                format: byte
                type: string
              failureTime:
                format: date-time
                type: string
              finalizeURL:
                type: string
              reason:
                type: string
              state:
                enum:
                - valid
                - ready
                - pending
                - processing
                - invalid
                - expired
                - errored
                type: string
              url:
                type: string
            type: object
        required:
        - metadata
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.issuerRef.group
    - jsonPath: .spec.issuerRef.kind
    - jsonPath: .spec.issuerRef.name
    served: true
    storage: true
    subresources:
      status: {}
