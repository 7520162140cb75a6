package checktest

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Extras has the answers that a test can set. The zero value is the healthy operator's.
type Extras struct {
	o *Operator
	// Unreachable is set if no case can be sent through any entry.
	Unreachable bool
	Rendered    func() []*unstructured.Unstructured
	// Refusal is the answer to a dry run of an eviction, and DrainRefusal that to a real one.
	Refusal, DrainRefusal string
	// Heartbeat changes what became of the one vital write.
	Heartbeat func(*check.VitalWrite)
	// Installer changes what became of the installer's one write.
	Installer func(*check.VitalWrite)
	// Missed is the error of a changeover's watch.
	Missed    error
	Backdated []string
	// Unserved are further versions of the widget, and Unknown is one that the converter fails on.
	Unserved []string
	Unknown  string
	// Starting, if set, changes what a new pod has said. NotSlowed and OwnsBundle are as in check.StartWatch.
	Starting   func(*webhooks.Start)
	NotSlowed  error
	OwnsBundle bool
	// Crowded, if set, changes the answer to each request of a burst, by its number.
	Crowded func(int, *check.Timed)
}

// Extras returns the field Answers.
func (o *Operator) Extras() check.Extras {
	o.Answers.o = o
	return &o.Answers
}

// Reconnect goes through every admission entry.
func (e *Extras) Reconnect(context.Context) (webhooks.Entries, error) {
	if e.Unreachable {
		return nil, e.o.request()
	}
	return e.o.Entries.OfType(webhooks.Validating, webhooks.Mutating), e.o.request()
}

// FindValid searches anew.
func (e *Extras) FindValid(ctx context.Context) ([]*explore.Specimen, error) {
	return (&explore.Explorer{Cluster: e.o, Targets: e.o.targets, Cases: e.o.Known.Cases}).Specimens(ctx)
}

// Compared searches anew too.
func (e *Extras) Compared(ctx context.Context) (*compare.Release, error) {
	return compare.NewRelease(ctx, &explore.Explorer{Cluster: e.o, Targets: e.o.targets, Cases: e.o.Known.Cases}, compare.Own{})
}

// Versions are Kinds and Unserved.
func (e *Extras) Versions(context.Context, webhooks.Entry) ([]*explore.Kind, error) {
	kinds := slices.Clone(e.o.Kinds)
	for _, version := range e.Unserved {
		kind := Kind(version)
		kind.Unserved = true
		kinds = append(kinds, kind)
	}
	return kinds, e.o.request()
}

// Convert fails from and to the version Unknown.
func (e *Extras) Convert(_ context.Context, _ webhooks.Entry, object map[string]any, apiVersion string) (cases.Outcome, error) {
	if unknown := Widgets.Group + "/" + e.Unknown; apiVersion == unknown || object["apiVersion"] == unknown {
		return cases.Classify("conversion webhook for Widget failed: unexpected version " + e.Unknown), e.o.request()
	}
	return cases.Outcome{Verdict: cases.Accepted, Object: e.o.convert(object, path.Base(apiVersion))}, e.o.request()
}

// Burst has each request take a millisecond longer than the last.
func (e *Extras) Burst(_ context.Context, c *cases.Case, size int) ([]check.Timed, error) {
	answers := make([]check.Timed, size)
	for i := range answers {
		answers[i] = check.Timed{Outcome: e.o.answer(cases.Request{Case: c}).Outcome, Took: time.Duration(i+1) * time.Millisecond}
		if e.Crowded != nil {
			e.Crowded(i, &answers[i])
		}
	}
	return answers, e.o.request()
}

// WatchStarts has each new pod say yes and answer while it is Ready.
func (e *Extras) WatchStarts(_ context.Context, healthy *webhooks.Snapshot, _ bool) (*check.StartWatch, error) {
	seen := func() (starts []webhooks.Start) {
		for _, server := range e.o.Pods {
			isReady := objects.IsReady(server.Pod)
			start := webhooks.Start{Endpoint: e.o.Endpoint, Pod: server.Pod.Name, SaidYes: isReady, Answered: isReady, Reviews: 1}
			if e.Starting != nil {
				e.Starting(&start)
			}
			if !webhooks.ContainsPod(healthy.Pods(), server.Pod) {
				starts = append(starts, start)
			}
		}
		return starts
	}
	stop := func(context.Context) error { return e.o.request() }
	return &check.StartWatch{Seen: seen, Stop: stop, NotSlowed: e.NotSlowed, OwnBundles: map[webhooks.Endpoint]bool{e.o.Endpoint: e.OwnsBundle}}, e.o.request()
}

// Render gives no object, unless Rendered is set.
func (e *Extras) Render(context.Context) ([]*unstructured.Unstructured, error) {
	if e.Rendered == nil {
		return nil, e.o.request()
	}
	return e.Rendered(), e.o.request()
}

// DeleteNamespace succeeds.
func (e *Extras) DeleteNamespace(context.Context) error { return e.o.request() }

// TryEviction answers with Refusal.
func (e *Extras) TryEviction(context.Context, *corev1.Pod) (string, error) {
	return e.Refusal, e.o.request()
}

// Drain is a restart, to the scripts too.
func (e *Extras) Drain(ctx context.Context, _ string, underTraffic bool) (*check.Drained, error) {
	var action check.Action = check.Restart{Proven: true}
	if underTraffic {
		action = check.UnderTraffic{Action: action}
	}
	evicted := e.o.Snapshot().Pods()
	record, err := e.o.Act(ctx, action)
	return &check.Drained{Record: *record, Evicted: evicted, Refusal: e.DrainRefusal}, err
}

// TryVitalWrites makes one, a heartbeat.
func (e *Extras) TryVitalWrites(context.Context) ([]check.VitalWrite, error) {
	write := check.VitalWrite{What: "a heartbeat", Outcome: cases.Outcome{Verdict: cases.Accepted}, Timeout: 10 * time.Second}
	if e.Heartbeat != nil {
		e.Heartbeat(&write)
	}
	return []check.VitalWrite{write}, e.o.request()
}

// TryInstallerWrites makes one, of a record.
func (e *Extras) TryInstallerWrites(context.Context, []webhooks.Workload) ([]check.VitalWrite, error) {
	write := check.VitalWrite{What: "a new record", Outcome: cases.Outcome{Verdict: cases.Accepted}}
	if e.Installer != nil {
		e.Installer(&write)
	}
	return []check.VitalWrite{write}, e.o.request()
}

// Expire issues a leaf that has run out.
func (e *Extras) Expire(context.Context, []*webhooks.Backend, bool) ([]string, error) {
	e.o.IssueFor(e.o.CA, e.o.Endpoint.DNSName(), time.Now().Add(-time.Hour))
	return e.Backdated, e.o.request()
}

// Supply issues a leaf, which the pods serve at once.
func (e *Extras) Supply(context.Context, bool) (*check.Record, error) {
	e.o.Issue(e.o.CA)
	e.o.Serve(e.o.Leaf.Cert)
	e.o.Known.Supplied = maps.Clone(e.o.Secret)
	return &check.Record{}, e.o.request()
}
