package checks

import (
	"errors"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/pkg/assert"
	"github.com/hookproof/hookproof/pkg/report"
	"github.com/hookproof/hookproof/pkg/scenario"
)

const noGap = "every Service had a ready endpoint"

var gapExamples = []example{
	{id: "upgrade-no-gap/reapply", status: report.Pass, says: noGap},
	{id: "upgrade-no-gap/reapply", name: "a blanked bundle", script: during(check.Reapply, blank, republish), status: report.Fail,
		says: "a gap of 0.1s: wanted validating entry widgets.example.com to keep its caBundle", advises: "out of the manifests"},
	{id: "upgrade-no-gap/reapply", name: "a foreign bundle", script: during(check.Reapply, trustAnother, republish), status: report.Fail, says: "did not trust the ready pod"},
	{id: "upgrade-no-gap/reapply", name: "a new CA at once", status: report.Fail, says: "with no overlap",
		script: during(check.Reapply, together(reissue, reload, republish))},
	{id: "upgrade-no-gap/reapply", name: "a new CA with an overlap", status: report.Pass, says: noGap,
		script: during(check.Reapply, reissueWithOverlap, reload, republish)},
	{id: "upgrade-no-gap/reapply", name: "the old CA goes before the pod has reloaded", status: report.Fail, says: "was not trusted by",
		script: during(check.Reapply, reissueWithOverlap, republish, reload)},
	{id: "upgrade-no-gap/reapply", name: "the entry is made again", status: report.Fail, says: "removed and came back",
		script: during(check.Reapply, func(o *operator) { o.Entries = nil }, func(o *operator) { o.Entries = append(o.Entries, o.Entry(checktest.EntryName)) })},
	{id: "upgrade-no-gap/reapply", name: "a lost watch", script: func(o *operator) { o.Answers.Missed = errors.New("it ended early") }, status: report.Error, says: "ended early"},
	{id: "upgrade-no-gap/reapply", name: "it fails", script: failing(check.Reapply), status: report.NotRun, says: "the re-apply failed"},

	{id: "upgrade-no-gap/upgrade", script: withEarlierRelease, status: report.Pass, says: noGap},
	{id: "upgrade-no-gap/upgrade", name: "no earlier release", status: report.Skip, says: "upgradeFrom"},
	{id: "upgrade-no-gap/upgrade", name: "the same pods", script: together(withEarlierRelease, afterThe(check.Upgrade, keepOldPods)), status: report.NotRun, says: "replaced no pod"},
	{id: "upgrade-no-gap/upgrade", name: "a new entry waits for its injector", status: report.Pass, says: "leaving aside 1 entry",
		script: during(check.Upgrade, func(o *operator) {
			o.Entries = append(o.Entries, o.Entry("second.example.com"))
			o.Entries[1].ClientConfig.CABundle = nil
		}, republish)},
	{id: "upgrade-no-gap/upgrade", name: "a version in the selector", status: report.Fail, says: `changed from "" to "version=2"`, advises: "leave the version out",
		script: during(check.Upgrade, func(o *operator) {
			o.Service = o.Service.DeepCopy()
			o.Service.Spec.Selector["version"] = "2"
		}, func(o *operator) { o.Pods[0].Pod.Labels["version"] = "2" })},
	{id: "upgrade-no-gap/upgrade", name: "Recreate", status: report.Fail, says: "has the strategy Recreate", advises: "RollingUpdate",
		script: goesDown(check.Upgrade, func(o *operator) { o.Strategy.Type = appsv1.RecreateDeploymentStrategyType })},
	{id: "upgrade-no-gap/upgrade", name: "no surge", status: report.Fail, says: "a maxUnavailable of 1",
		script: goesDown(check.Upgrade, func(o *operator) {
			o.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromString("25%"))}
		})},
	{id: "upgrade-no-gap/upgrade", name: "a StatefulSet", status: report.Fail, says: "ends its one pod",
		script: goesDown(check.Upgrade, func(o *operator) { o.Workload = objects.StatefulSets })},
	{id: "upgrade-no-gap/upgrade", name: "a DaemonSet on one node", script: goesDown(check.Upgrade, asDaemonSet), status: report.Skip, says: "nodes: 2"},
	{id: "upgrade-no-gap/upgrade", name: "a DaemonSet excuses no blanked bundle", status: report.Fail, says: "blanked",
		script: together(goesDown(check.Upgrade, asDaemonSet), during(check.Upgrade, blank, republish))},
	{id: "upgrade-no-gap/upgrade", name: "the platform loses the Secret", status: report.Skip, says: "it is lost; until then",
		script: together(losesSecrets, during(check.Upgrade, dropSecret, together(reissue, reload, republish)))},
	{id: "upgrade-no-gap/upgrade", name: "a gap before it does", status: report.Fail, says: "blanked",
		script: together(losesSecrets, during(check.Upgrade, blank, dropSecret, together(reissue, reload, republish)))},
	{id: "upgrade-no-gap/upgrade", name: "it does not", script: together(withEarlierRelease, losesSecrets), status: report.Pass, says: noGap},
	{id: "upgrade-no-gap/upgrade", name: "the operator loses the Secret", status: report.Fail, says: "with no overlap",
		script: during(check.Upgrade, dropSecret, together(reissue, reload, republish))},

	{id: "upgrade-no-gap/rollback", script: withEarlierRelease, status: report.Pass, says: noGap},
	{id: "upgrade-no-gap/rollback", name: "no pod is Ready", script: goesDown(check.Rollback, func(*operator) {}), status: report.Fail, hidesCause: true, says: "during the rollback"},
	{id: "upgrade-no-gap/rollback", name: "under OLM", script: together(withEarlierRelease, func(o *operator) { o.Known.CanRollBack = false }), status: report.Skip, says: "no way back"},
}

// during takes the operator through some states while a release is applied.
func during(action check.Apply, changes ...func(*operator)) func(*operator) {
	return together(withEarlierRelease, afterThe(action, func(o *operator) {
		for _, change := range changes {
			change(o)
			o.Moment()
		}
	}))
}

func goesDown(action check.Apply, design func(*operator)) func(*operator) {
	return together(design, during(action, unready, func(o *operator) { o.SetReady(true) }))
}

func failing(action check.Apply) func(*operator) {
	return afterThe(action, func(o *operator) { o.ActErr = assert.Wanted("it to succeed", "a conflict") })
}

func blank(o *operator)     { o.Publish() }
func republish(o *operator) { o.Publish(o.CA.Cert) }
func reissue(o *operator)   { o.Issue(o.NewCA()) }
func reload(o *operator)    { o.Serve(o.Leaf.Cert) }

func dropSecret(o *operator)   { o.Secret = nil }
func losesSecrets(o *operator) { o.Owner.LosesSecretAtUpgrade = "it is lost" }

func reissueWithOverlap(o *operator) {
	old := o.CA.Cert
	reissue(o)
	o.Publish(old, o.CA.Cert)
}

func refusesTheInstaller(webhook string) func(*operator) {
	return func(o *operator) {
		o.Answers.Installer = func(write *check.VitalWrite) {
			write.Outcome = cases.Classify(`Internal error occurred: failed calling webhook "` + webhook + `": no endpoints available`)
		}
	}
}

func TestAGapIsJudgedOnTheInstallsOfTheOtherChecks(t *testing.T) {
	const pass, fail = report.Pass, report.Fail
	waived := func(o *operator) {
		o.Known.Scenario.Waivers = []scenario.Waiver{{Check: "reapply-keeps-trust", Reason: "a"}}
	}
	for name, test := range map[string]struct {
		script func(*operator)
		want   []report.Status
	}{
		"healthy":                   {func(*operator) {}, []report.Status{pass, pass, pass, pass}},
		"a gap fails no other":      {during(check.Upgrade, blank, republish), []report.Status{pass, pass, pass, fail}},
		"a rollback that fails":     {failing(check.Rollback), []report.Status{pass, pass, fail, pass}},
		"a waived failure":          {together(waived, failing(check.Reapply)), []report.Status{report.Waived, pass, pass, pass}},
		"a waived failure with one": {together(waived, during(check.Reapply, blank)), []report.Status{report.Waived, pass, pass, fail}},
	} {
		o := checktest.New(t)
		together(withEarlierRelease, test.script)(o)
		statuses, installs := runPlanned(t, o, check.Install{}, reapplyKeepsTrust, upgradeKeepsTrust, rollbackWorks, upgradeNoGap)
		if !slices.Equal(statuses, test.want) || installs != 1 {
			t.Errorf("%s: got %v, after %d installs", name, statuses, installs)
		}
	}
}

func TestARecommendedStepHoldsUpNoOtherCheck(t *testing.T) {
	o := checktest.New(t)
	o.Known.Scenario.Revision = 2
	together(withEarlierRelease, refusesTheInstaller(checktest.EntryName))(o)
	statuses, _ := runPlanned(t, o, check.Stop{}, coldStartRecovers, upgradeKeepsObjects)
	if !slices.Equal(statuses, []report.Status{report.Warn, report.Pass}) {
		t.Errorf("got %v", statuses)
	}
}
