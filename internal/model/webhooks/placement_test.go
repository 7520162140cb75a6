package webhooks

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
)

func fromYAML[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

const withHostPort = "containers: [{name: a, ports: [{containerPort: 9443, hostPort: 9443}]}]"

func avoiding(term string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + term + "}]}}"
}

var avoidingItself = avoiding("topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: a}}")

func TestHowManyNodesTwoReplicasNeed(t *testing.T) {
	for name, test := range map[string]struct {
		pod, strategy string
		run, roll     int
	}{
		"plain":              {"", "", 1, 1},
		"the host's network": {"hostNetwork: true", "", 2, 3},
		"a host port":        {withHostPort, "", 2, 3},
		"recreated":          {withHostPort, "type: Recreate", 2, 2},
		"one may be down":    {withHostPort, "rollingUpdate: {maxUnavailable: 1}", 2, 2},
		"half may be down":   {withHostPort, "rollingUpdate: {maxUnavailable: 50%}", 2, 2},
		"no surge":           {withHostPort, "rollingUpdate: {maxSurge: 0}", 2, 2},
		"anti-affinity":      {avoidingItself, "", 2, 3},
		"within one rollout": {avoiding("topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [pod-template-hash]"), "", 2, 2},
		"to other pods":      {avoiding("topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: b}}"), "", 1, 1},
		"by zone":            {avoiding("topologyKey: topology.kubernetes.io/zone, labelSelector: {}"), "", 1, 1},
	} {
		template := fromYAML[corev1.PodTemplateSpec](t, "{metadata: {labels: {app: a}}, spec: {"+test.pod+"}}")
		placement := PlacementOf(*template, fromYAML[appsv1.DeploymentStrategy](t, "{"+test.strategy+"}"))
		if run, roll := placement.NodesToRun(2), placement.NodesToRoll(2); run != test.run || roll != test.roll {
			t.Errorf("%s: %d to run and %d to roll, want %d and %d", name, run, roll, test.run, test.roll)
		}
	}
}

func TestAPackageNeedsAsManyNodesAsItsLargestWorkload(t *testing.T) {
	const apart = "template: {spec: {hostNetwork: true}}"
	for manifests, want := range map[string]int{
		"{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3}}":                                                                    1,
		"{apiVersion: apps/v1, kind: Deployment, spec: {" + apart + "}}":                                                                  1,
		"{apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2, " + apart + "}}":                                                    2,
		"{apiVersion: a/v1, kind: ClusterServiceVersion, spec: {install: {spec: {deployments: [{spec: {replicas: 3, " + apart + "}}]}}}}": 3,
	} {
		shipped, err := objects.Parse([]byte(manifests))
		if got := NodesToInstall(shipped).Needed; err != nil || got != want {
			t.Errorf("%s: got %d and %v", manifests, got, err)
		}
	}
}

func TestWhoseFaultItIsThatAPodFindsNoNode(t *testing.T) {
	pod := func(deployment, hash, spec string) *corev1.Pod {
		return fromYAML[corev1.Pod](t, fmt.Sprintf("{metadata: {generateName: %[1]s-%[2]s-, labels: {app: a, pod-template-hash: %[2]s}}, spec: {%[3]s}}", deployment, hash, spec))
	}
	const noPort, repelled = "1 node(s) didn't have free ports for the requested pod ports", "1 node(s) didn't match pod anti-affinity rules"
	for name, test := range map[string]struct {
		running         *corev1.Pod
		spec, scheduler string
		isFault         bool
		says            string
	}{
		"its predecessor's port": {pod("a", "old", withHostPort), withHostPort, noPort, true, "host port 9443 held by the old pod"},
		"its twin's port":        {pod("a", "new", withHostPort), withHostPort, noPort, false, "takes 2 nodes"},
		"another workload's":     {pod("b", "old", withHostPort), withHostPort, noPort, false, "takes 2 nodes"},
		"a stranger's":           {pod("a", "old", ""), withHostPort, noPort, false, "does not fit this cluster"},
		"anti-affinity":          {pod("a", "old", avoidingItself), avoidingItself, repelled, false, "required anti-affinity"},
		"too large":              {pod("a", "old", withHostPort), withHostPort, "Insufficient cpu", false, "does not fit this cluster"},
	} {
		test.running.UID, test.running.Spec.NodeName = "running", "node"
		waiting := pod("a", "new", test.spec)
		waiting.Status.Conditions = []corev1.PodCondition{{Reason: corev1.PodReasonUnschedulable, Message: test.scheduler}}
		err := Stuck([]*corev1.Pod{test.running, waiting}, nil)
		if errors.As(err, new(*assert.Mismatch)) != test.isFault || !strings.Contains(fmt.Sprint(err), test.says) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	old, placed, waiting := pod("a", "old", withHostPort), pod("a", "new", withHostPort), pod("a", "new", withHostPort)
	old.UID, old.Spec.NodeName, placed.UID, placed.Spec.NodeName = "old", "one", "placed", "two"
	waiting.Status.Conditions = []corev1.PodCondition{{Reason: corev1.PodReasonUnschedulable, Message: noPort}}
	if err := Stuck([]*corev1.Pod{old, placed, waiting}, nil); err != nil {
		t.Errorf("a rollout that is under way: got %v", err)
	}
}
