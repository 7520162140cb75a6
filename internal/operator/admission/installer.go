package admission

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// installerWrites are dry runs by their descriptions, since workloads share a record.
type installerWrites map[string]func(context.Context) error

// TryInstallerWrites makes dry runs of a change to each workload's pods, and to the record that its installer keeps.
func TryInstallerWrites(ctx context.Context, client *kube.Client, workloads []webhooks.Workload) (tried []check.VitalWrite, err error) {
	writes := installerWrites{}
	for _, workload := range workloads {
		if workload.Managed {
			continue // no installer writes it
		}
		if err := writes.addWorkload(ctx, client, workload.Ref); err != nil {
			return nil, err
		}
	}
	for _, what := range slices.Sorted(maps.Keys(writes)) {
		outcome, err := outcomeOfWrite(writes[what](ctx))
		if err != nil {
			return nil, err
		}
		tried = append(tried, check.VitalWrite{What: what, Outcome: outcome})
	}
	return tried, nil
}

// addWorkload goes by the marks that Helm and OLM leave on a workload, and so serves an existing operator too.
func (w installerWrites) addWorkload(ctx context.Context, client *kube.Client, ref objects.Ref) error {
	live, err := client.Metadata.Resource(ref.Resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	w["an update of "+ref.String()] = patching(client, ref, kube.Nested("true", "spec", "template", "metadata", "annotations", objects.TouchedLabel))
	for _, owner := range live.OwnerReferences {
		if owner.Kind == "ClusterServiceVersion" {
			csv := objects.Ref{Resource: objects.CSVs, Namespace: ref.Namespace, Name: owner.Name}
			w["an update of "+csv.String()] = patching(client, csv, kube.Nested("true", "metadata", "annotations", objects.TouchedLabel))
		}
	}
	release, namespace := live.Annotations["meta.helm.sh/release-name"], live.Annotations["meta.helm.sh/release-namespace"]
	if release == "" {
		return nil
	}
	return w.addHelmRecord(ctx, client, namespace, release)
}

// addHelmRecord adds nothing where no Secret holds the release, as with another of Helm's drivers.
func (w installerWrites) addHelmRecord(ctx context.Context, client *kube.Client, namespace, release string) error {
	selector := labels.Set{"owner": "helm", "name": release}.String()
	records, err := client.Metadata.Resource(objects.Secrets).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil || len(records.Items) == 0 {
		return err
	}
	record := records.Items[len(records.Items)-1]
	w["a new record of the Helm release "+release] = func(ctx context.Context) error {
		// Its name is taken, but storage is asked only after admission.
		next := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: record.Name, Labels: record.Labels}, Type: "helm.sh/release.v1"}
		_, err := client.CoreV1().Secrets(namespace).Create(ctx, next, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	superseded := kube.Nested("superseded", "metadata", "labels", "status")
	w["an update of the record of the Helm release "+release] = patching(client, objects.SecretRef(namespace, record.Name), superseded)
	return nil
}

func patching(client *kube.Client, ref objects.Ref, patch map[string]any) func(context.Context) error {
	return func(ctx context.Context) error {
		return client.Patch(ctx, ref, types.MergePatchType, patch, metav1.DryRunAll)
	}
}
