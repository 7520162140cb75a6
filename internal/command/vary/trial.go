package vary

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

// Trial is the chart with some values changed.
type Trial struct {
	// Change is the last that was made.
	Change Change
	// Set has the assignments of all its changes, as for `helm --set`.
	Set []string
	// Parents are the trials that have only some of its changes. It was made from the first.
	Parents []*Trial
	Path    install.Path
	Objects []*unstructured.Unstructured
	// Err is set if it does not render.
	Err error

	// hasEffect is set if its objects differ from those of its first parent.
	hasEffect bool
	// random gives the places that differ from one render to the next, such as a new certificate.
	random func() sets.Set[string]
}

func (t *Trial) entries() int {
	entries, _ := webhooks.EntriesOf(t.Objects...) // a malformed one is for lint to find
	return len(entries.InUse())
}

func (t *Trial) hasEntries() bool { return t.entries() > 0 }

// HasWebhook reports whether it has an entry, or else a Service for webhooks and pods that may register entries.
func (t *Trial) HasWebhook() bool {
	if t.hasEntries() {
		return true
	}
	inv, err := inventory.Read(inventory.Source{Objects: t.Objects, Namespace: t.Path.Describe().Namespace})
	isForWebhooks := func(service *corev1.Service) bool { return aboutWebhooks.MatchString(service.Name) }
	return err == nil && inv.MayRegister() && slices.ContainsFunc(inv.Services, isForWebhooks)
}

// Renames reports whether its last change only gave a name to something that the chart makes. A Secret may be the user's own.
func (t *Trial) Renames() bool { return t.Change.Kind == Name && !choosesCertificate(t.Change) }

func (t *Trial) differs() bool { return t.hasEffect || t.Err != nil }

// renderer makes trials of one chart, and counts the sets of values that it has rendered.
type renderer struct {
	chart   install.Path
	renders atomic.Int64
}

// maxRequired bounds the names that one trial is given because the chart requires them.
const maxRequired = 3

func (r *renderer) render(set []string) *Trial {
	t := &Trial{Set: set}
	for range maxRequired + 1 {
		r.renders.Add(1)
		t.Path = helm.With(r.chart, t.Set...)
		t.Objects, t.Err = t.Path.Objects()
		if t.Err == nil {
			break
		}
		// A name can be made up. A certificate or an address cannot, so the trial then counts as refused.
		required := helm.Required(t.Path, t.Err)
		if !isNameKey.MatchString(required) {
			break
		}
		t.Set = append(slices.Clone(t.Set), required+"=my-name")
	}
	t.random = sync.OnceValue(func() sets.Set[string] {
		again, _ := helm.With(t.Path).Objects() // if it fails now, all of it counts as random
		return differences(t.Objects, again)
	})
	return t
}

// step is a trial that is yet to be rendered.
type step struct {
	change  Change
	parents []*Trial
}

// try renders the steps side by side. Once ctx has ended, it leaves out the rest.
func (r *renderer) try(ctx context.Context, steps []step) []*Trial {
	trials := make([]*Trial, len(steps))
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(steps), func(i int) {
		from := steps[i].parents[0]
		t := r.render(slices.Concat(from.Set, steps[i].change.Set))
		t.Change, t.Parents = steps[i].change, steps[i].parents
		if t.Err == nil {
			changed := differences(from.Objects, t.Objects)
			t.hasEffect = len(changed) > 0 && (len(from.Objects) != len(t.Objects) || !from.random().IsSuperset(changed))
		}
		trials[i] = t
	})
	return lists.Where(trials, func(t *Trial) bool { return t != nil })
}

// Flag gives assignments as one argument for a shell.
func Flag(set []string) string {
	joined := strings.Join(set, ",")
	if strings.ContainsAny(joined, "[]") {
		joined = "'" + joined + "'"
	}
	return "--set " + joined
}
