package testcluster

// Manifests install an operator in the namespace widgets, with one validating entry for widgets.
const Manifests = `
{apiVersion: v1, kind: Namespace, metadata: {name: widgets}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
` + oneVersion + `
---
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: widgets}
spec: {selector: {app: widgets}, ports: [{port: 443, targetPort: 9443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: widgets}
spec:
  replicas: 1
  selector: {matchLabels: {app: widgets}}
  template:
    metadata: {labels: {app: widgets}}
    spec:
      serviceAccountName: manager # made elsewhere, with the right to make the Secret
      containers: [{name: manager, image: "widgets:v2", volumeMounts: [{name: pair, mountPath: /pair}]}]
      volumes: [{name: pair, secret: {secretName: webhook}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: widgets.example.com
    failurePolicy: Fail
    objectSelector: {} # as the API server defaults it
    clientConfig: {service: {namespace: widgets, name: webhook, path: /admit}}
    rules: [{operations: [CREATE, UPDATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}]
`

const oneVersion = `  versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}]`

// WithAllHandlers is a pair of old and new text for Manifests. It adds a second, converted version of widgets, and a mutator.
var WithAllHandlers = []string{oneVersion, `  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, colour: {type: string}, note: {type: string}}}}}}
    - name: v2
      served: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {count: {type: integer}, colour: {type: string}, note: {type: string}}}}}}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {namespace: widgets, name: webhook, path: /convert}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: defaults.example.com
    failurePolicy: Fail
    objectSelector: {}
    clientConfig: {service: {namespace: widgets, name: webhook, path: /mutate}}
    rules: [{operations: [CREATE, UPDATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets]}]`}

// Cases are a valid widget, an invalid one and an invalid update.
const Cases = `
{apiVersion: example.com/v1, kind: Widget, metadata: {name: small}, spec: {size: 1}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: large, annotations: {hookproof/expect: denied, hookproof/fields: spec.size}}
spec: {size: 11}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: grown, annotations: {hookproof/update-of: small, hookproof/expect: denied, hookproof/fields: spec.size}}
spec: {size: 12}
`
