package suite

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/check"
	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/target"
	"github.com/hookproof/hookproof/internal/testcluster"
	"github.com/hookproof/hookproof/pkg/report"
)

func TestAMisspeltServiceIsRefused(t *testing.T) {
	t.Parallel()
	f := setUp{install: "{existing: {services: [webhook, webhok]}, namespace: widgets}"}.runOn(t, withOperator(t))
	f.exits(ExitUsage)
	if !strings.Contains(f.Err.Error(), `"webhok"; did you mean "webhook"`) {
		t.Error(f.Err)
	}
}

func TestAnUpdatesBaseMayBeOnTheClusterAlready(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]report.Status{"{size: 1, more: a}": report.Pass, "{size: 2}": report.NotRun} {
		cluster := withOperator(t)
		cluster.Apply("{apiVersion: example.com/v1, kind: Widget, metadata: {name: small}, spec: " + spec + "}")
		setUp{install: existing, more: "caseNamespace: default"}.runOn(t, cluster).says("rejects-invalid", want, "")
	}
}

func TestASecretThatAWaivedCheckQuotesReachesNoOutput(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Operator{})
	cluster.Apply(strings.Replace(testcluster.Manifests, "mountPath: /pair", "mountPath: /second-line, subPath: second-line", 1))
	cluster.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: widgets}, data: {a: %s}}",
		base64.StdEncoding.EncodeToString([]byte("first-line\nsecond-line\n"))))
	f := setUp{install: existing, more: "waivers: [{check: secret-mounted, reason: known}]"}.runOn(t, cluster)
	f.says("secret-mounted", report.Waived, "[redacted]")
	all := f.output
	err := fs.WalkDir(os.DirFS(f.plan.Dir()), ".", func(name string, _ fs.DirEntry, err error) error {
		text, _ := fs.ReadFile(os.DirFS(f.plan.Dir()), name)
		all += string(text)
		return err
	})
	if err != nil || strings.Contains(all, "second-line") {
		t.Errorf("%v\n%s", err, all)
	}
}

// Not in parallel, since the other host is another cache.
func TestAKilledRunIsUndoneFromAnotherHost(t *testing.T) {
	cluster := withOperator(t)
	holder := objects.Ref{Resource: objects.Validating, Name: "widgets"}
	before, entries := cluster.Inventory(), fmt.Sprint(cluster.Get(holder).Object["webhooks"])
	disrupt := setUp{install: existing, options: Options{Disrupt: true, Only: []string{"outage-fails-closed"}}}
	plan := disrupt.plan(t, cluster)
	killed := plan.Start(t.Context(), &bytes.Buffer{})
	for _, c := range plan.InOrder() {
		killed.Check(c)
	}
	fault := check.WrongBundle{Entries: killed.Operator().Facts().First.Entries, Frozen: true}
	if _, err := killed.Operator().Plant(t.Context(), fault); err != nil {
		t.Fatal(err)
	}

	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	next := disrupt.runOn(t, cluster)
	next.exits(ExitUsage)
	if !strings.Contains(next.Err.Error(), "hookproof down --kubeconfig") {
		t.Error(next.Err)
	}
	if found, err := target.Down(t.Context(), cluster.Client); err != nil || found == 0 {
		t.Fatalf("got %d, %v", found, err)
	}
	if !slices.Equal(before, cluster.Inventory()) || fmt.Sprint(cluster.Get(holder).Object["webhooks"]) != entries {
		t.Errorf("got %q", cluster.Inventory())
	}
	setUp{install: existing}.runOn(t, cluster).exits(ExitPassed)
}
