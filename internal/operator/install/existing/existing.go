// Package existing is the install path of an operator that is on the cluster already.
package existing

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/olm"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/platform/ledger"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const notOurs = "the operator was there already, and hookproof does not know how it was installed"

var errNotOurs = errors.New(notOurs)

type path struct {
	install.Direct
	namespace string
}

// New returns nil if the scenario uses another path.
func New(_ context.Context, s *scenario.Scenario, _ install.Setting) (install.Path, error) {
	if s.Install.Existing == nil {
		return nil, nil
	}
	return path{namespace: s.Install.Namespace}, nil
}

func (p path) Describe() install.Description {
	return install.Description{Name: "existing", Namespace: p.namespace, Lacks: map[install.Ability]string{install.Installs: notOurs, install.Relocates: notOurs}}
}

func (path) Objects() ([]*unstructured.Unstructured, error) { return nil, nil }

func (path) Entries() (webhooks.Entries, error) { return nil, nil }

func (path) Install(context.Context, *kube.Client) error        { return nil }
func (path) InstallEarlier(context.Context, *kube.Client) error { return errNotOurs }
func (path) Upgrade(context.Context, *kube.Client) error        { return errNotOurs }
func (path) Reapply(context.Context, *kube.Client) error        { return errNotOurs }
func (path) Uninstall(context.Context, *kube.Client) error      { return errNotOurs }
func (path) Relocated() (install.Path, error)                   { return nil, errNotOurs }

func (path) Scale(ctx context.Context, client *kube.Client, workload objects.Ref, replicas int32) error {
	through, _, err := scalerOf(ctx, client, workload)
	if err != nil {
		return err
	}
	return through.Scale(ctx, client, workload, replicas)
}

func (path) Restart(ctx context.Context, client *kube.Client, workload objects.Ref) error {
	through, _, err := scalerOf(ctx, client, workload)
	if err != nil {
		return err
	}
	return through.Restart(ctx, client, workload)
}

// Originals names the fields that the checks may change.
func Originals(ctx context.Context, client *kube.Client, snapshot *webhooks.Snapshot) (originals []ledger.Original, err error) {
	for _, secret := range snapshot.SecretRefs() {
		originals = append(originals, ledger.Original{Ref: secret, Whole: true, Fields: [][]string{{"data"}, {"metadata", "annotations"}, {"metadata", "labels"}}})
	}
	for _, holder := range snapshot.Followed().Holders() {
		original := ledger.Original{Ref: holder, Whole: true, Fields: [][]string{{"webhooks"}}}
		if holder.Resource == objects.CRDs {
			original = ledger.Original{Ref: holder, Fields: [][]string{{"spec", "conversion"}}}
		}
		originals = append(originals, original)
	}
	for _, policy := range snapshot.Policies.InUse().Holders() {
		originals = append(originals, ledger.Original{Ref: policy, Fields: [][]string{{"spec", "matchConditions"}}})
	}
	for _, workload := range snapshot.Serving() {
		_, original, err := scalerOf(ctx, client, workload.Ref)
		if err != nil {
			return nil, err
		}
		originals = append(originals, original)
	}
	return originals, nil
}

func scalerOf(ctx context.Context, client *kube.Client, workload objects.Ref) (install.Scaler, ledger.Original, error) {
	object, err := client.At(workload).Get(ctx, workload.Name, metav1.GetOptions{})
	if err != nil {
		return nil, ledger.Original{}, err
	}
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == "ClusterServiceVersion" {
			csv := olm.CSV(owner.Name)
			return csv, ledger.Original{Ref: csv.Ref(workload.Namespace), Fields: [][]string{{"spec", "install", "spec", "deployments"}}}, nil
		}
	}
	fields := [][]string{{"spec", "replicas"}, {"spec", "template", "metadata", "annotations"}, {"spec", "template", "spec", "nodeSelector"}}
	return install.Direct{}, ledger.Original{Ref: workload, Fields: fields}, nil
}
