package checks

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

func atStart(o *operator) *webhooks.Backend { return o.Record.Start.Backends[0] }

func keepServingOld(o *operator) { o.Serve(atStart(o).Servers[0].Chain[0]) }

// keepsCA renews the leaf alone, as an owner that cannot be asked for a new CA does.
func keepsCA(o *operator) {
	ca := o.CA
	checktest.After(o, func(check.Renew) {
		o.Issue(ca)
		o.Publish(ca.Cert)
		o.Serve(o.Leaf.Cert)
		o.Record.Renewals[atStart(o).SecretRef()] = webhooks.Renewal{}
	})
}

func lacks(promise webhooks.Promise) func(*operator) {
	return func(o *operator) {
		o.Owner.Lacks = map[webhooks.Promise]string{promise: "not promised"}
		o.Rebase()
	}
}

func dropsRequest(o *operator) {
	if traffic := o.Record.Traffic; traffic != nil {
		traffic.Requests = append(traffic.Requests, check.Sent{At: time.Now(), Failure: "EOF"})
	}
}

func staysExpired(o *operator) {
	o.IssueFor(o.CA, o.Endpoint.DNSName(), time.Now().Add(-time.Hour))
	o.Serve(o.Leaf.Cert)
}

func suppliedByUser(o *operator) {
	o.Owner.SuppliedByUser, o.Known.Supplied = true, maps.Clone(o.Secret)
	o.Rebase()
}

var secretRef = objects.SecretRef(checktest.Namespace, checktest.SecretName)

// writesSecret records a write of other data, and leaves the state as it is.
func writesSecret(o *operator) {
	write := webhooks.Write{Ref: secretRef, Before: &webhooks.Content{Data: o.Secret}, After: &webhooks.Content{}}
	o.Record.Writes = append(o.Record.Writes, write)
}

// touches records so many writes that change no data.
func touches(times int) func(*operator) {
	return func(o *operator) {
		content := &webhooks.Content{Data: o.Secret}
		o.Record.Writes = slices.Repeat([]webhooks.Write{{Ref: secretRef, Before: content, After: content}}, times)
	}
}

var certificateExamples = []example{
	{id: "rotation-converges", status: report.Pass, says: "2 renewals reached every pod and bundle, with a new CA"},
	{id: "rotation-converges", name: "the same CA", script: keepsCA, status: report.Pass, says: "the CA never changed"},
	{id: "rotation-converges", name: "no reload", script: after[check.Renew](keepServingOld), status: report.Fail, says: "renewal 1", advises: "Reload"},
	{id: "rotation-converges", name: "no reissue", status: report.Fail, says: "a renewed certificate", advises: "Reissue",
		script: after[check.Renew](together(keepServingOld, func(o *operator) { o.Secret = atStart(o).Secret.Data }))},
	{id: "rotation-converges", name: "back to the first leaf", status: report.Fail, says: "renewal 2",
		script: func(o *operator) {
			first, secret := o.Leaf.Cert, o.Secret
			checktest.After(o, func(renew check.Renew) {
				if renew.NewCA {
					o.Secret = secret
					o.Serve(first)
					o.Record.Renewals[secretRef] = webhooks.Renewal{}
				}
			})
		}},
	{id: "rotation-converges", name: "a stale bundle", status: report.Fail, says: "renewal 2", advises: "current CA",
		script: after[check.Renew](func(o *operator) { o.Publish(atStart(o).Authorities...) })},
	{id: "rotation-converges", name: "no way to ask", script: lacks(webhooks.RenewsOnRequest), status: report.Skip, says: "not promised"},

	{id: "rotation-no-gap", status: report.Pass, says: "trusted throughout, with a new CA"},
	{id: "rotation-no-gap", name: "merged", script: func(o *operator) { o.Owner.Merging = "merging from 1.19" }, status: report.Pass, says: "rests on merging from 1.19"},
	{id: "rotation-no-gap", name: "swapped between two looks", status: report.Fail, says: "dropped the old leaf before", advises: "beside the old one",
		script: after[check.Renew](func(o *operator) { o.Publish(o.CA.Cert) })},
	{id: "rotation-no-gap", name: "overlapped between two looks", status: report.Pass, says: "trusted throughout",
		script: after[check.Renew](func(o *operator) {
			o.Record.Writes = []webhooks.Write{{Ref: o.Entries[0].Holder, After: &webhooks.Content{Entries: o.Snapshot().Entries}}}
			o.Publish(o.CA.Cert)
		})},
	{id: "rotation-no-gap", name: "blank on the way", status: report.Fail, says: "dropped the old leaf",
		script: after[check.Renew](func(o *operator) {
			blank := o.Snapshot().Entries
			blank[0].ClientConfig.CABundle = nil
			o.Record.Writes = []webhooks.Write{{Ref: blank[0].Holder, After: &webhooks.Content{Entries: blank}}}
		})},
	{id: "rotation-no-gap", name: "served before it is published", status: report.Fail, says: "a new leaf before the bundle trusted it", advises: "only once",
		script: after[check.Renew](func(o *operator) {
			early := o.Snapshot()
			early.Backends[0].Entries = atStart(o).Entries
			o.Record.Snapshots = append(o.Record.Snapshots, early)
		})},
	{id: "rotation-no-gap", name: "the old CA goes too early", status: report.Fail, says: "served the old leaf",
		script: after[check.Renew](func(o *operator) {
			late := o.Snapshot()
			late.Backends[0].Servers = atStart(o).Servers
			late.Backends[0].Entries[0].ClientConfig.CABundle = pki.Encode(o.CA.Cert)
			o.Record.Snapshots = append(o.Record.Snapshots, late)
		})},
	{id: "rotation-no-gap", name: "a request is lost", script: after[check.Renew](dropsRequest), status: report.Fail, says: "1 of 2 failed", advises: "safe order"},
	{id: "rotation-no-gap", name: "a call fails open", script: after[check.Renew](func(o *operator) { o.Record.Traffic.FailedOpen = 1 }), status: report.Fail, says: "failed open"},
	{id: "rotation-no-gap", name: "nothing to send", script: together(noCases, gives(cases.Outcome{Verdict: cases.Denied}, always)), status: report.NotRun, says: "nothing to send"},

	{id: "expiry-renewed/leaf", status: report.Pass, says: "was replaced"},
	{id: "expiry-renewed/leaf", name: "by an annotation", script: func(o *operator) { o.Answers.Backdated = []string{"x/expires"} }, status: report.Pass, says: "x/expires moved into the past"},
	{id: "expiry-renewed/leaf", name: "left", script: after[check.Start](staysExpired), status: report.Fail, says: "in date"},
	{id: "expiry-renewed/no-rollout", status: report.Pass, says: "with no rollout", script: func(o *operator) {
		o.Owner.Name = webhooks.OwnerOLM
		o.Rebase()
		checktest.After(o, func(swap check.DamagedSecret) { o.Serve(pki.Parse(swap.Data["tls.crt"])[0]) })
	}},
	{id: "expiry-renewed/no-rollout", name: "it never reloads", status: report.Fail, says: "being served", advises: "OLM v1", script: func(o *operator) {
		o.Owner.Name = webhooks.OwnerOLM
		o.Rebase()
	}},
	{id: "expiry-renewed/no-rollout", name: "another owner", status: report.Skip, says: "that OLM makes"},
	{id: "expiry-renewed/ca", status: report.Pass, says: "was replaced"},
	{id: "expiry-renewed/ca", name: "left", script: after[check.Start](staysExpired), status: report.Fail, says: "in date"},
	{id: "expiry-renewed/ca", name: "not its own", script: lacks(webhooks.RenewsCA), status: report.Skip, says: "not promised"},

	{id: "secret-loss-heals", status: report.Pass, says: "repaired"},
	{id: "secret-loss-heals", name: "left", script: neverRepairs, status: report.Fail, says: "does not exist", advises: "make it again"},
	{id: "secret-loss-heals", name: "a restart fails", hidesCause: true, script: after[check.Restart](unready), status: report.Fail, says: "Ready"},
	{id: "secret-damage-heals/empty", status: report.Pass, says: "repaired"},
	{id: "secret-damage-heals/empty", name: "left", script: neverRepairs, status: report.Fail, says: "Secret serving"},
	{id: "secret-damage-heals/garbage", status: report.Pass, says: "repaired"},
	{id: "secret-damage-heals/garbage", name: "left", script: neverRepairs, status: report.Fail, says: "Secret serving"},
	{id: "secret-damage-heals/key", status: report.Pass, says: "repaired"},
	{id: "secret-damage-heals/key", name: "left", script: neverRepairs, status: report.Fail, says: "a key that fits"},
	{id: "secret-damage-heals/ca", status: report.Pass, says: "repaired"},
	{id: "secret-damage-heals/ca", name: "left", script: neverRepairs, status: report.Fail, says: "keep the CA"},
	{id: "secret-damage-heals/ca", name: "none stored", script: func(o *operator) { delete(o.Secret, "ca.crt") }, status: report.Skip, says: "has no key ca.crt"},

	{id: "cabundle-drift-heals", script: withSecondEntry, status: report.Pass, says: "2 steps passed"},
	{id: "cabundle-drift-heals", name: "left", script: neverRepairs, status: report.Fail, says: "an empty caBundle"},
	{id: "cabundle-drift-heals", name: "by a restart", script: after[check.WrongBundle](func(o *operator) { o.ReplacePods(1) }), status: report.Fail, says: "no restart"},
	{id: "cabundle-drift-heals", name: "an entry goes", script: together(withSecondEntry, after[check.WrongBundle](dropSecondEntry)), status: report.Fail, says: "second.example.com gone"},

	{id: "registration-heals/deleted", status: report.Pass, says: "repaired"},
	{id: "registration-heals/deleted", name: "left", script: neverRepairs, status: report.Fail, says: "it is gone"},
	{id: "registration-heals/rules", status: report.Pass, says: "repaired"},
	{id: "registration-heals/rules", name: "left", script: neverRepairs, status: report.Fail, says: "edited rule was not restored"},
	{id: "registration-heals", name: "shipped", status: report.Skip, says: "the manifests made",
		script: func(o *operator) {
			holder := map[string]any{"kind": "ValidatingWebhookConfiguration", "metadata": map[string]any{"name": "widgets"}}
			o.Known.Shipped = []*unstructured.Unstructured{{Object: holder}}
		}},

	{id: "user-secret-untouched", script: suppliedByUser, status: report.Pass, says: "left alone"},
	{id: "user-secret-untouched", name: "rewritten for a moment", script: together(suppliedByUser, afterThe(check.Reapply, writesSecret)), status: report.Fail, says: "rewritten"},
	{id: "user-secret-untouched", name: "no user", status: report.Skip, says: "supplies no Secret"},

	{id: "quiet-at-rest", script: after[check.Idle](touches(20)), status: report.Pass, says: "no Secret or bundle changed"},
	{id: "quiet-at-rest", name: "a rewrite", script: after[check.Idle](writesSecret), status: report.Fail, says: "1 rewrite"},
	{id: "quiet-at-rest", name: "a loop", script: after[check.Idle](touches(21)), status: report.Fail, says: "written 21 times"},
}
