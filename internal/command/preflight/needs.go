package preflight

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/observe/inventory"
)

const (
	secret    = "Secret"
	configMap = "ConfigMap"
)

// need is a Secret or a ConfigMap without which a workload's pods cannot start.
type need struct {
	workload   *inventory.Workload
	kind, name string
	// keys are those that the pods ask for by name.
	keys []string
	// isAboutPair is set for a Secret whose name, keys or mount speak of certificates. mayBePair is also set for a pod's only mounted one.
	isAboutPair, mayBePair bool
	// comesLate is set if another container of the pod starts without it.
	comesLate bool
}

func (n need) namespace() string { return n.workload.Pod.Namespace }

func (n need) ref() objects.Ref {
	if n.kind == secret {
		return objects.SecretRef(n.namespace(), n.name)
	}
	return objects.Ref{Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), Namespace: n.namespace(), Name: n.name}
}

var aboutPairs = regexp.MustCompile(`(?i)cert|tls|ssl|serving|\.(crt|pem)`)

// needsOf lists those of the pods that an install starts, each once for a workload.
func needsOf(inv *inventory.Inventory) []need {
	starts := func(workload *inventory.Workload) bool {
		return workload.Replicas > 0 && inventory.IsPlatformGroup(workload.Object.GroupVersionKind().Group)
	}
	return lists.Gather(lists.Where(inv.Workloads, starts), needsOfPod)
}

// podNeeds gathers those of one workload.
type podNeeds struct {
	workload *inventory.Workload
	list     []need
}

func needsOfPod(workload *inventory.Workload) []need {
	p := &podNeeds{workload: workload}
	spec := workload.Pod.Spec
	for i, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		// The kubelet leaves out a volume that no container mounts.
		for _, mount := range container.VolumeMounts {
			p.addVolume(lists.First(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name }), mount.MountPath)
		}
		p.addVariables(container, i > 0)
	}
	return p.list
}

func (p *podNeeds) addVolume(volume corev1.Volume, path string) {
	mounted := func(kind, name string, items []corev1.KeyToPath, optional *bool) {
		n := need{kind: kind, name: name, isAboutPair: aboutPairs.MatchString(volume.Name + " " + path), mayBePair: len(objects.MountedSecrets(p.workload.Pod)) == 1}
		n.keys = lists.Map(items, func(item corev1.KeyToPath) string { return item.Key })
		p.add(n, optional)
	}
	if source := volume.Secret; source != nil {
		mounted(secret, source.SecretName, source.Items, source.Optional)
	}
	if source := volume.ConfigMap; source != nil {
		mounted(configMap, source.Name, source.Items, source.Optional)
	}
	for _, projection := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
		if source := projection.Secret; source != nil {
			mounted(secret, source.Name, source.Items, source.Optional)
		}
		if source := projection.ConfigMap; source != nil {
			mounted(configMap, source.Name, source.Items, source.Optional)
		}
	}
}

func (p *podNeeds) addVariables(container corev1.Container, comesLate bool) {
	for _, variable := range container.Env {
		from := cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{})
		if source := from.SecretKeyRef; source != nil {
			p.add(need{kind: secret, name: source.Name, keys: []string{source.Key}, comesLate: comesLate}, source.Optional)
		}
		if source := from.ConfigMapKeyRef; source != nil {
			p.add(need{kind: configMap, name: source.Name, keys: []string{source.Key}, comesLate: comesLate}, source.Optional)
		}
	}
	for _, from := range container.EnvFrom {
		if source := from.SecretRef; source != nil {
			p.add(need{kind: secret, name: source.Name, comesLate: comesLate}, source.Optional)
		}
		if source := from.ConfigMapRef; source != nil {
			p.add(need{kind: configMap, name: source.Name, comesLate: comesLate}, source.Optional)
		}
	}
}

// add merges a need with an earlier one for the same object.
func (p *podNeeds) add(n need, optional *bool) {
	if ptr.Deref(optional, false) || n.name == "" {
		return
	}
	index := slices.IndexFunc(p.list, func(known need) bool { return known.kind == n.kind && known.name == n.name })
	if index < 0 {
		index = len(p.list)
		p.list = append(p.list, need{workload: p.workload, kind: n.kind, name: n.name, comesLate: true})
	}
	known := &p.list[index]
	known.keys = slices.Compact(slices.Sorted(slices.Values(append(known.keys, n.keys...))))
	known.comesLate = known.comesLate && n.comesLate
	if n.kind == secret {
		known.isAboutPair = known.isAboutPair || n.isAboutPair || slices.ContainsFunc(append(n.keys, n.name), aboutPairs.MatchString)
		known.mayBePair = known.mayBePair || n.mayBePair || known.isAboutPair
	}
}
