package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/tagged"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func deployment(more string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {" + more + "template: {spec: {hostNetwork: true, containers: [{name: a, image: 'acme/a:latest', command: [/manager]}]}}}}"
}

func planIn(t *testing.T, dir, more string) (*Plan, error) {
	const common = "apiVersion: hookproof/v1\nkind: Scenario\nname: s\ninstall: {manifests: [a.yaml]}\ncertificates: {owner: operator}\n"
	testfiles.WriteInto(t, dir, map[string]string{"s.yaml": common + more})
	plans, err := Load(t.Context(), []string{filepath.Join(dir, "s.yaml")}, Options{Profile: checks.Full})
	if err != nil {
		return nil, err
	}
	return plans[0], nil
}

func TestATagGivesTheEarlierPackageAndItsOwnImage(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"a.yaml": deployment("minReadySeconds: 7, "), "cmd/main.go": "earlier"})
	git := func(lines ...string) (output string) {
		for _, line := range lines {
			var err error
			args := strings.Fields("-c user.name=a -c user.email=a@a.test -c commit.gpgsign=false -c tag.gpgsign=false " + line)
			if output, err = (command.Command{Program: "git", Args: args, Dir: dir}).Run(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		return output
	}
	git("init", "add .", "commit -m a", "tag v1.9.0", "tag v1.10.0", "tag v1.11.0-rc.1")
	testfiles.WriteInto(t, dir, map[string]string{"a.yaml": deployment(""), "cmd/main.go": "present", "moved/main.go": ""})
	git("add .", "commit -m b", "tag v2.0.0")
	if got := tagged.Latest(t.Context(), dir); got != "v1.10.0" {
		t.Errorf("the latest tag is %q", got)
	}

	plan, err := planIn(t, dir, "images: [{name: 'acme/a:latest', go: cmd}]\nupgradeFrom: {tag: v1.10.0}")
	if err != nil {
		t.Fatal(err)
	}
	both, err := plan.RenderBoth(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	earlier := plan.orders.Earlier[0]
	source, _ := os.ReadFile(filepath.Join(earlier.Go, "main.go"))
	if image := objects.Containers(both[1])[0].Text("image"); image != earlier.Name || image == "acme/a:latest" || string(source) != "earlier" {
		t.Errorf("the earlier release runs %s, and %s is built from %q", image, earlier.Name, source)
	}
	if !strings.Contains(fmt.Sprint(both[1]), "minReadySeconds") || !strings.Contains(fmt.Sprint(earlier), "/manager") {
		t.Errorf("got %v, and %v", both[1], earlier)
	}
	if changes := git("status --porcelain"); changes != "?? s.yaml" {
		t.Errorf("the repository has changed: %s", changes)
	}

	for more, want := range map[string]string{
		"upgradeFrom: {tag: v3}": `s.yaml:6: the repository has no tag "v3"`,
		"images: [{name: 'acme/a:latest', go: moved}]\nupgradeFrom: {tag: v1.9.0}": "v1.9.0 has no moved",
	} {
		if _, err := planIn(t, dir, more); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheClusterHasANodeForEachReplicaThatNeedsOne(t *testing.T) {
	for _, test := range []struct {
		replicas, more string
		nodes          int
		says           string
	}{
		{"1", "", 1, "<nil>"},
		{"2", "", 2, "<nil>"},
		{"2", "nodes: 3", 3, "<nil>"},
		{"2", "nodes: 1", 0, "s.yaml:6: it takes 2 nodes"},
		{"9", "", 0, "at most 5"},
	} {
		plan, err := planIn(t, testfiles.Write(t, map[string]string{"a.yaml": deployment("replicas: " + test.replicas + ", ")}), test.more)
		if !strings.Contains(fmt.Sprint(err), test.says) || err == nil && plan.Nodes != test.nodes {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
