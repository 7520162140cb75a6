apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: nim-operator.v0.1.0
  annotations:
    capabilities: Basic Install
    alm-examples: |
      [{"apiVersion": "apps.nvidia.com/v1alpha1", "kind": "NIMService", "metadata": {"name": "example"},
        "spec": {"image": {"repository": "example.com/nim", "tag": "v1"}, "authSecret": "api-key", "storage": {"emptyDir": {}}}},
       {"apiVersion": "apps.nvidia.com/v1alpha1", "kind": "NIMCache", "metadata": {"name": "example"},
        "spec": {"source": {"ngc": {"authSecret": "api-key", "modelPuller": "example.com/nim:v1"}}, "storage": {"pvc": {"create": true}}}}]
spec:
  displayName: NIM reference operator
  description: Validates NIMService and NIMCache objects. It serves no model.
  version: 0.1.0
  minKubeVersion: 1.30.0
  provider: {name: hookproof}
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
    - {name: nimservices.apps.nvidia.com, kind: NIMService, version: v1alpha1}
    - {name: nimcaches.apps.nvidia.com, kind: NIMCache, version: v1alpha1}
  install:
    strategy: deployment
    spec:
      permissions:
      - serviceAccountName: nim-operator
        rules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
        - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nim-operator], verbs: [get, update]}
        - {apiGroups: [""], resources: [events], verbs: [create, patch]}
      clusterPermissions:
      - serviceAccountName: nim-operator
        rules:
        - {apiGroups: [apps.nvidia.com], resources: [nimservices, nimcaches], verbs: [get, list, watch]}
        - {apiGroups: [apps.nvidia.com], resources: [nimservices/status, nimcaches/status], verbs: [patch]}
        # To find KServe's deployment mode.
        - {apiGroups: [apps], resources: [deployments], verbs: [list]}
        - {apiGroups: [""], resources: [configmaps], resourceNames: [inferenceservice-config], verbs: [get]}
        - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [get]}
        # Readiness compares the served certificate with each caBundle.
        - apiGroups: [admissionregistration.k8s.io]
          resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
          verbs: [list, watch]
      deployments:
      - name: nim-operator
        spec:
          replicas: 1
          strategy:
            rollingUpdate: {maxUnavailable: 0}
          selector:
            matchLabels: {app.kubernetes.io/name: nim-operator}
          template:
            metadata:
              labels: {app.kubernetes.io/name: nim-operator}
            spec:
              serviceAccountName: nim-operator
              securityContext:
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
              containers:
              - name: manager
                image: example.com/nim-operator:dev
                env:
                - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
                - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
                - {name: CERTIFICATE_SOURCE, value: external}
                # OLM makes this Service, and mounts its Secret.
                args: [--webhook-service=nim-operator-service]
                ports:
                - {name: metrics, containerPort: 8080}
                - {name: health, containerPort: 8081}
                - {name: webhook, containerPort: 9443}
                readinessProbe:
                  httpGet: {path: /readyz, port: health}
                  periodSeconds: 1
                  timeoutSeconds: 3
                livenessProbe:
                  httpGet: {path: /healthz, port: health}
                  timeoutSeconds: 3
                resources:
                  requests: {cpu: 100m, memory: 64Mi}
                  limits: {memory: 256Mi}
                terminationMessagePolicy: FallbackToLogsOnError
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: {drop: [ALL]}
  # Written by `make generate`.
  webhookdefinitions: [{admissionReviewVersions: [v1], containerPort: 443, deploymentName: nim-operator, failurePolicy: Fail, generateName: default.nimservice.apps.nvidia.com, rules: [{apiGroups: [apps.nvidia.com], apiVersions: [v1alpha1], operations: [CREATE], resources: [nimservices], scope: '*'}], sideEffects: None, targetPort: 9443, type: MutatingAdmissionWebhook, webhookPath: /mutate-nimservice}, {admissionReviewVersions: [v1], containerPort: 443, deploymentName: nim-operator, failurePolicy: Fail, generateName: validate.nimservice.apps.nvidia.com, rules: [{apiGroups: [apps.nvidia.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [nimservices], scope: '*'}], sideEffects: None, targetPort: 9443, type: ValidatingAdmissionWebhook, webhookPath: /validate-nimservice}, {admissionReviewVersions: [v1], containerPort: 443, deploymentName: nim-operator, failurePolicy: Fail, generateName: validate.nimcache.apps.nvidia.com, rules: [{apiGroups: [apps.nvidia.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [nimcaches], scope: '*'}], sideEffects: None, targetPort: 9443, type: ValidatingAdmissionWebhook, webhookPath: /validate-nimcache}]
