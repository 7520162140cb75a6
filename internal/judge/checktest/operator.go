// Package checktest is a scripted operator, on which any check runs in a unit test. It starts as a
// healthy one, and a test changes its state, at once or after some action or fault.
package checktest

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// ErrUnreachable is the error of every request once the cluster is lost.
var ErrUnreachable = errors.New("the cluster does not answer")

// Operator implements check.Restorer. No time passes on it: a wait judges the state once.
type Operator struct {
	State
	Handlers
	// Known is what Facts returns.
	Known check.Facts
	// Answers are those of the extras.
	Answers Extras
	// Verdict, if set, answers in place of the healthy operator. It returns nothing to leave a request to that.
	Verdict func(cases.Request) cases.Outcome
	// FailsOpen has the API server count a hidden failure for each answer.
	FailsOpen bool
	// LostAfter, if above 0, is the number of the request from which none gets an answer.
	LostAfter int
	// Requests counts those so far, and Done lists the actions and faults.
	Requests int
	Done     []any

	// Record is that of the action under way, for a script to add to.
	Record *check.Record
	// ActErr, if a script sets it, is the error of that action.
	ActErr error

	// Kept has the cases of each finding.
	Kept [][]*cases.Case

	explorer  *explore.Explorer
	scripts   []func(event any)
	calls     map[webhooks.Call]int
	installed bool
	bypassed  bool
	// closed is set while the policies that fail open have copies that do not.
	closed bool
}

// New returns a healthy operator that is installed, with one Service, one validating entry, and a
// valid and an invalid case. Its scenario is strict, so that every failure is one.
func New(t testing.TB) *Operator {
	o := &Operator{State: newState(t), Handlers: newHandlers(), calls: map[webhooks.Call]int{}, installed: true}
	o.Known = check.Facts{
		Scenario: &scenario.Scenario{Strict: true, Revision: scenario.NewestRevision},
		Timeouts: scenario.Timeouts{Install: time.Minute, Converge: time.Minute, Repair: time.Second, Idle: 10 * time.Second},
		Path:     "helm", Namespace: Namespace, IsChart: true, CanRollBack: true, Nodes: 1,
		Cases:  []*cases.Case{Case("valid", cases.Accepted), Case("invalid", cases.Denied)},
		Served: served,
	}
	o.Known.Scenario.Certificates.Owner = webhooks.OwnerOperator
	o.Known.Canaries = o.Known.Cases
	o.Rebase()
	return o
}

// Rebase takes the present state for the first install's.
func (o *Operator) Rebase() {
	first := o.Snapshot()
	o.Known.First = first
	o.Known.Baseline = webhooks.Baseline{Shipped: first.Entries, Installed: first.Entries, Policies: first.Policies.InUse()}
	o.Known.Owners = []webhooks.Owner{o.Owner}
}

// After runs a script whenever an action or a fault of one type has had its usual effect.
func After[Event any](o *Operator, script func(Event)) {
	o.scripts = append(o.scripts, func(event any) {
		if event, matches := event.(Event); matches {
			script(event)
		}
	})
}

func (o *Operator) happened(event any) {
	o.Done = append(o.Done, event)
	for _, script := range o.scripts {
		script(event)
	}
}

// Run executes one check.
func (o *Operator) Run(ctx context.Context, c *check.Check) report.Check {
	keep := func(_, _ string, list []*cases.Case) string {
		o.Kept = append(o.Kept, list)
		return ""
	}
	return (&check.Executor{Operator: o, Keep: keep}).Execute(ctx, c)
}

func (o *Operator) request() error {
	o.Requests++
	if o.LostAfter > 0 && o.Requests >= o.LostAfter {
		return ErrUnreachable
	}
	return nil
}

// Facts returns Known, with a denied variation among the canaries once there is one.
func (o *Operator) Facts() check.Facts {
	facts := o.Known
	if facts.ProbeTimes == nil {
		facts.ProbeTimes = map[types.UID]time.Duration{}
		for _, server := range o.Pods {
			facts.ProbeTimes[server.Pod.UID] = time.Second
		}
	}
	if o.explorer != nil {
		facts.Canaries = o.explorer.WithStandIn(facts.Canaries)
	}
	return facts
}

// Observe returns a snapshot of the state.
func (o *Operator) Observe(context.Context) (*webhooks.Snapshot, error) {
	if err := o.request(); err != nil {
		return nil, err
	}
	return o.Snapshot(), nil
}

// Await judges the state as it is.
func (o *Operator) Await(ctx context.Context, wait check.Wait) (*webhooks.Snapshot, error) {
	snapshot, err := o.Observe(ctx)
	if err != nil {
		return nil, err
	}
	if err := wait.Judge(snapshot, o.Known.Baseline); err != nil || wait.State < check.Healthy {
		return snapshot, err
	}
	for _, canary := range o.Known.Canaries {
		if err := canary.JudgeVerdict(o.answer(cases.Request{Case: canary}).Outcome); err != nil {
			return snapshot, err
		}
	}
	return snapshot, nil
}

// Recover starts a stopped operator, and then judges it.
func (o *Operator) Recover(ctx context.Context, _ time.Duration) (*webhooks.Snapshot, error) {
	if !o.installed {
		return nil, cmp.Or(o.request(), check.ErrNotInstalled)
	}
	if len(o.Pods) != 1 {
		o.ReplacePods(1)
	}
	return o.Await(ctx, check.Wait{State: check.Healthy})
}

// Purge removes everything.
func (o *Operator) Purge(context.Context) error {
	o.installed = false
	o.Entries, o.Pods, o.Secret = nil, nil, nil
	clear(o.Stored)
	return o.request()
}

// Discard makes Recover fail until the next install.
func (o *Operator) Discard() { o.installed = false }

// Review is Observe: a test puts the first install into Known.
func (o *Operator) Review(ctx context.Context) (*webhooks.Snapshot, error) { return o.Observe(ctx) }
