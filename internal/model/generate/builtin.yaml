# The smallest valid objects of the built-in kinds that are harmless to store. Their schemas do not
# say all that the API server asks of them. None starts a container, and the pods meet the
# restricted Pod Security Standard.
- apiVersion: v1
  kind: Pod
  spec:
    schedulingGates: [{name: hookproof.test/never}]
    securityContext: &restricted {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
    containers: &containers
      - name: sample
        image: hookproof.invalid/sample:1
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
- apiVersion: apps/v1
  kind: Deployment
  spec: &none
    replicas: 0
    selector: &selector {matchLabels: {app: sample}}
    template: &template
      metadata: {labels: {app: sample}}
      spec: {securityContext: *restricted, containers: *containers}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *none}
- {apiVersion: apps/v1, kind: StatefulSet, spec: *none}
- apiVersion: apps/v1
  kind: DaemonSet
  spec:
    selector: *selector
    template:
      metadata: {labels: {app: sample}}
      spec: {nodeSelector: {hookproof.test/never: "true"}, securityContext: *restricted, containers: *containers}
- {apiVersion: v1, kind: ReplicationController, spec: {replicas: 0, template: *template}}
- {apiVersion: v1, kind: PodTemplate, template: *template}
- apiVersion: batch/v1
  kind: Job
  spec: &job
    suspend: true
    template:
      spec: {restartPolicy: Never, securityContext: *restricted, containers: *containers}
- {apiVersion: batch/v1, kind: CronJob, spec: {suspend: true, schedule: 0 0 1 1 *, jobTemplate: {spec: *job}}}
- {apiVersion: v1, kind: ConfigMap}
- {apiVersion: v1, kind: Secret}
- {apiVersion: v1, kind: ServiceAccount}
- {apiVersion: v1, kind: Namespace}
- {apiVersion: v1, kind: Endpoints}
- {apiVersion: v1, kind: ResourceQuota, spec: {}}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec:
    rules:
      - host: hookproof.invalid
        http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: sample, port: {number: 80}}}}]}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: *selector}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: *selector}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: sample}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: &role {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: *role}
