package checks

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func parsed(manifests string) []*unstructured.Unstructured {
	list, err := objects.Parse([]byte(manifests))
	if err != nil {
		panic(err)
	}
	return list
}

func shipping(manifests string) func(*operator) {
	return func(o *operator) { o.Known.Shipped = parsed(manifests) }
}

// rendering puts other bytes in place of %s at each render.
func rendering(manifest, prefix string) func(*operator) {
	return func(o *operator) {
		o.Answers.Rendered = func() []*unstructured.Unstructured {
			return parsed(fmt.Sprintf(manifest, base64.StdEncoding.EncodeToString(fmt.Append(nil, prefix, o.Requests))))
		}
	}
}

func withPolicy(ingress string) func(*operator) {
	return shipping("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: fence}, spec: {podSelector: {}, ingress: " + ingress + "}}")
}

func heartbeat(change func(*operator, *check.VitalWrite)) func(*operator) {
	return func(o *operator) { o.Answers.Heartbeat = func(write *check.VitalWrite) { change(o, write) } }
}

func failsOpenAfter(seconds int32) func(*operator) {
	return heartbeat(func(o *operator, write *check.VitalWrite) {
		o.Entries[0].TimeoutSeconds = &seconds
		write.FailedOpen = o.Entries
	})
}

// newValidator replaces the handler's answer to one verb, from the upgrade on.
func newValidator(verb cases.Verb, outcome cases.Outcome) func(*operator) {
	return together(withEarlierRelease, afterThe(check.Upgrade, func(o *operator) {
		o.Validate = func(review checktest.Review) cases.Outcome {
			if review.Verb == verb {
				return outcome
			}
			return checktest.DenyLarge(review)
		}
	}))
}

func acceptsAll(checktest.Review) cases.Outcome { return cases.Outcome{} }

func withTwoVersionsServed(o *operator) {
	o.Kinds = append(o.Kinds, checktest.Kind("v2"))
	o.Known.Served = append([]schema.GroupVersionResource{o.Kinds[1].Resource}, o.Known.Served...)
}

func onThreeNodes(o *operator) { o.Known.Nodes = 3 }

func helmTimesOut(o *operator) {
	checktest.After(o, func(install check.Install) {
		if install.Wait {
			o.ActErr = assert.Wanted("the install to succeed", "context deadline exceeded")
		}
	})
}

const budgetRefusal = "pod a: it would violate the pod's disruption budget"

const (
	servingSecret = "{apiVersion: v1, kind: Secret, metadata: {name: serving}, data: {tls.crt: %s}}"
	shippedBundle = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}, webhooks: [{name: a, clientConfig: {caBundle: %s}}]}"
)

var operationExamples = []example{
	{id: "installs-with-wait", status: report.Pass, says: "succeeded, and admission works"},
	{id: "installs-with-wait", name: "a pod waits for a hook", status: report.Fail, says: "waited in vain for pod", script: together(helmTimesOut, after[check.Install](unready))},
	{id: "installs-with-wait", name: "a hook fails", status: report.Fail, says: "deadline", script: helmTimesOut},
	{id: "installs-with-wait", name: "a load balancer", status: report.Skip, says: "the Service front",
		script: together(helmTimesOut, shipping("{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer}}"))},
	{id: "installs-with-wait", name: "no chart", status: report.Skip, says: "for a chart", script: func(o *operator) { o.Known.IsChart = false }},

	{id: "renders-stably/same", status: report.Pass, says: "the same certificates"},
	{id: "renders-stably/same", name: "a random password", status: report.Pass, says: "the same certificates", script: rendering(servingSecret, "password")},
	{id: "renders-stably/same", name: "a new leaf", status: report.Fail, says: "another tls.crt in the Secret serving", script: rendering(servingSecret, "-----BEGIN ")},
	{id: "renders-stably/same", name: "a new bundle", status: report.Fail, says: "another for validating entry a", script: rendering(shippedBundle, "")},
	{id: "renders-stably/applied", status: report.Pass, says: "a render was applied"},
	{id: "renders-stably/applied", name: "a new CA", status: report.Fail, says: "the sync made a new certificate", script: afterThe(check.Sync, func(o *operator) {
		o.Issue(o.NewCA())
		o.Publish(o.CA.Cert)
	})},

	{id: "rollback-works", status: report.Pass, says: "admission works for 1 kind", script: withEarlierRelease},
	{id: "rollback-works", name: "no earlier release", status: report.Skip, says: "upgradeFrom: {tag:"},
	{id: "rollback-works", name: "under OLM", status: report.Skip, says: "no way back", script: together(withEarlierRelease, func(o *operator) { o.Known.CanRollBack = false })},
	{id: "rollback-works", name: "trust is lost", status: report.Fail, says: "caBundle", script: together(withEarlierRelease, afterThe(check.Rollback, trustAnother))},
	{id: "rollback-works", name: "no handler", status: report.Fail, says: "after the rollback", script: together(withEarlierRelease, afterThe(check.Rollback, func(o *operator) {
		o.Validate = func(checktest.Review) cases.Outcome { return cases.Outcome{Verdict: cases.CallFailed, Message: "404"} }
	}))},
	{id: "rollback-works", name: "all is denied", status: report.NotRun, says: "no object was accepted", script: together(withEarlierRelease, afterThe(check.Rollback, func(o *operator) {
		o.Validate = func(checktest.Review) cases.Outcome { return cases.Outcome{Verdict: cases.Denied, Message: "no"} }
	}))},
	{id: "upgrade-keeps-trust", name: "from itself", status: report.NotRun, says: "runs the present images", script: func(o *operator) {
		o.Known.Scenario.UpgradeFrom = &scenario.Release{Published: &scenario.Published{}}
		o.Known.Scenario.Images = []scenario.Image{{Name: "a"}}
	}},
	{id: "rollback-works", name: "the upgrade fails", status: report.NotRun, says: "nothing to roll back", script: together(withEarlierRelease, afterThe(check.Upgrade, unready))},

	{id: "upgrade-keeps-objects", status: report.Pass, says: "2 objects of the earlier release", script: withEarlierRelease},
	{id: "upgrade-keeps-objects", name: "two versions", status: report.Pass, says: "4 objects", script: together(withEarlierRelease, withTwoVersionsServed)},
	{id: "upgrade-keeps-objects", name: "a stricter rule", status: report.Pass, says: "3 objects", notes: "takes no label", script: together(withEarlierRelease,
		func(o *operator) { o.Validate = acceptsAll }, afterThe(check.Upgrade, func(o *operator) { o.Validate = checktest.DenyLarge }))},
	{id: "upgrade-keeps-objects", name: "a guard on deletion", status: report.Pass, says: "outlived", notes: "could not be deleted", script: together(
		func(o *operator) {
			o.Entries[0].Rules[0].Operations = []admissionv1.OperationType{admissionv1.OperationAll}
			o.Rebase()
		}, newValidator(cases.Delete, cases.Outcome{Verdict: cases.Denied}))},
	{id: "upgrade-keeps-objects", name: "frozen", status: report.Fail, says: "to take a label after the upgrade", script: newValidator(cases.Label, cases.Outcome{Verdict: cases.Denied})},
	{id: "upgrade-keeps-objects", name: "a panic", status: report.Fail, says: "a panic", script: newValidator(cases.Label, cases.Outcome{Verdict: cases.Panicked})},
	{id: "upgrade-keeps-objects", name: "lost", status: report.Fail, says: "to be listed as v1", script: together(withEarlierRelease, afterThe(check.Upgrade, func(o *operator) { clear(o.Stored) }))},
	{id: "upgrade-keeps-objects", name: "no cold start", hidesCause: true, status: report.Fail, says: "with 2 objects stored", script: together(withEarlierRelease, after[check.Start](unready))},
	{id: "upgrade-keeps-objects", name: "no earlier release", status: report.Skip, says: "upgradeFrom: {tag:"},

	{id: "upgrade-keeps-verdicts", status: report.Pass, says: "the same answers from both releases", script: withEarlierRelease},
	{id: "upgrade-keeps-verdicts", name: "a rule has gone", status: report.Fail, says: "newly accepted: the Widget {spec: {size: 11}}", advises: "list the written case",
		script: validators(checktest.DenyLarge, acceptsAll)},
	{id: "upgrade-keeps-verdicts", name: "a case expects the new rule", status: report.Pass, says: "but for 1 change", notes: "newly denied", script: validators(acceptsAll, checktest.DenyLarge)},
	{id: "upgrade-keeps-verdicts", name: "both deny everything", status: report.NotRun, says: "neither release accepted", script: together(validators(deniesAll, deniesAll),
		func(o *operator) { o.Known.Canaries = nil })},
	{id: "upgrade-keeps-verdicts", name: "no earlier release", status: report.Skip, says: "upgradeFrom: {tag:"},

	{id: "drain-completes", status: report.Pass, says: "no node was drained"},
	{id: "drain-completes", name: "three nodes", status: report.Pass, says: "drained of 1 pod, and admission works; meanwhile 0 of 1", script: onThreeNodes},
	{id: "drain-completes", name: "a budget", status: report.Fail, says: "disruption budget", script: func(o *operator) { o.Answers.Refusal = budgetRefusal }},
	{id: "drain-completes", name: "a second pod stays", status: report.Fail, says: "the node to drain", script: together(onThreeNodes, func(o *operator) { o.Answers.DrainRefusal = budgetRefusal })},
	{id: "drain-completes", name: "no return", hidesCause: true, status: report.Fail, says: "Ready", script: together(onThreeNodes, after[check.Restart](unready))},
	{id: "drain-completes", name: "a DaemonSet", status: report.Skip, says: "DaemonSet", script: asDaemonSet},

	{id: "spares-control-plane", status: report.Pass, says: "1 of 1 writes"},
	{id: "spares-control-plane", name: "fails open in time", status: report.Pass, says: "went through", notes: "is called for it", script: failsOpenAfter(3)},
	{id: "spares-control-plane", name: "fails open too late", status: report.Fail, says: "only after 10s", script: failsOpenAfter(10)},
	{id: "spares-control-plane", name: "fails closed", status: report.Fail, says: "a heartbeat to go through", script: heartbeat(func(_ *operator, write *check.VitalWrite) {
		write.Outcome = cases.Outcome{Verdict: cases.CallFailed, Webhook: checktest.EntryName}
	})},
	{id: "spares-control-plane", name: "somebody else's webhook", status: report.NotRun, says: "no write", script: heartbeat(func(_ *operator, write *check.VitalWrite) {
		write.Outcome = cases.Outcome{Verdict: cases.CallFailed, Webhook: "theirs"}
	})},

	{id: "network-admits", status: report.Pass, says: "judged from the objects: no NetworkPolicy"},
	{id: "network-admits", name: "open", status: report.Pass, says: "open the webhook's port", script: withPolicy("[{ports: [{port: 9443}]}]")},
	{id: "network-admits", name: "a range", status: report.Pass, says: "address is in 10.0.0.0/8", script: withPolicy("[{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]")},
	{id: "network-admits", name: "the Service's port", status: report.Fail, says: "fence opens only other ports", script: withPolicy("[{ports: [{port: 443}]}]")},
	{id: "network-admits", name: "all pods", status: report.Fail, says: "to pods alone", script: withPolicy("[{from: [{namespaceSelector: {}}]}]")},

	{id: "replicas-agree", name: "too few nodes", status: report.Skip, says: "takes 3 nodes", script: after[check.Scale](lacksNodes)},
	{id: "installs", name: "too few nodes", status: report.Error, says: "takes 3 nodes", script: after[check.Install](lacksNodes)},
}

func lacksNodes(o *operator) { o.ActErr = webhooks.TooFewNodes{For: "3 replicas", Needed: 3} }

func TestACheckThatFollowsAnotherRepeatsNoneOfItsWork(t *testing.T) {
	for _, test := range []struct {
		first, second *check.Check
		once          any
	}{
		{outageFailsClosed, sparesControlPlane, check.Stop{}},
		{upgradeKeepsTrust, rollbackWorks, check.Upgrade},
		{installsWithWait, reinstallWorks, check.Settle{}},
	} {
		o := checktest.New(t)
		withEarlierRelease(o)
		executor := &check.Executor{Operator: o, Planned: []string{test.first.ID, test.second.ID}}
		first, second := executor.Execute(t.Context(), test.first), executor.Execute(t.Context(), test.second)
		times := len(slices.DeleteFunc(o.Done, func(event any) bool { return !reflect.DeepEqual(event, test.once) }))
		if first.Status != report.Pass || second.Status != report.Pass || times != 1 {
			t.Errorf("%s: %s, then %s, with %T done %d times", test.second.ID, first.Status, second.Status, test.once, times)
		}
	}
}

func deniesAll(review) cases.Outcome { return cases.Outcome{Verdict: cases.Denied, Message: "no"} }

// validators gives each of the two releases its own.
func validators(earlier, present checktest.Handler) func(*operator) {
	return together(withEarlierRelease,
		afterThe(check.Install{Earlier: true}, func(o *operator) { o.Validate = earlier }),
		afterThe(check.Upgrade, func(o *operator) { o.Validate = present }))
}

func TestVerdictsNeedNoInstallsOfTheirOwnUnlessOneChanges(t *testing.T) {
	for installs, script := range map[int]func(*operator){1: withEarlierRelease, 3: validators(checktest.DenyLarge, acceptsAll)} {
		o := checktest.New(t)
		script(o)
		executor := &check.Executor{Operator: o, Planned: []string{upgradeKeepsObjects.ID, upgradeKeepsVerdicts.ID}}
		executor.Execute(t.Context(), upgradeKeepsObjects)
		got := executor.Execute(t.Context(), upgradeKeepsVerdicts)
		made := lists.Count(o.Done, func(done any) bool { return done == check.Install{Earlier: true} })
		if made != installs || (got.Status == report.Pass) != (installs == 1) {
			t.Errorf("%d installs, and %s: %s", made, got.Status, got.Message)
		}
	}
}
