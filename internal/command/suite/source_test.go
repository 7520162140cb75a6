package suite

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

// checkout is a repository with the scenarios a and b, each of which has an image of its own.
type checkout struct {
	*testing.T
	dir string
}

func newCheckout(t *testing.T) checkout {
	files := map[string]string{}
	for _, name := range []string{"a", "b"} {
		files[name+"/operator.yaml"] = strings.ReplaceAll(deployment(""), "acme/a", "acme/"+name)
		files[name+".yaml"] = "{apiVersion: hookproof/v1, kind: Scenario, name: " + name + ", install: {manifests: [" + name + "]}, " +
			"certificates: {owner: operator}, images: [" + listed(t, "acme/"+name+":latest", "amd64") + "]}"
	}
	c := checkout{t, testfiles.Write(t, files)}
	c.git("init")
	c.commit()
	return c
}

func (c checkout) git(line string) string {
	args := strings.Fields("-c user.name=a -c user.email=a@a.test -c commit.gpgsign=false " + line)
	output, err := command.Command{Program: "git", Args: args, Dir: c.dir}.Run(c.Context())
	if err != nil {
		c.Fatal(err)
	}
	return output
}

func (c checkout) commit() string {
	c.git("add .")
	c.git("commit --allow-empty -m a")
	return c.git("rev-parse HEAD")
}

func (c checkout) load(options Options, names ...string) []*Plan {
	var files []string
	for _, name := range names {
		files = append(files, filepath.Join(c.dir, name+".yaml"))
	}
	plans, err := Load(c.Context(), files, options)
	if err != nil {
		c.Fatal(err)
	}
	return plans
}

func (c checkout) build(folder string, names ...string) {
	if _, err := Build(c.Context(), c.load(Options{Built: folder}, names...), "amd64", folder); err != nil {
		c.Fatal(err)
	}
}

// tested takes a plan as far as its images, with no cluster.
func (c checkout) tested(plan *Plan) report.Tested {
	r := &Run{plan: plan, report: plan.newReport()}
	setting := builder.Setting{Arch: "amd64", Repository: plan.repository, Saved: plan.options.Built}
	built, err := plan.builder.BuildAll(c.Context(), plan.orders.Present, setting)
	if err := errors.Join(err, r.noteSource()); err != nil {
		c.Fatal(err)
	}
	r.noteImages(built, nil)
	return r.report.Tested
}

func TestEachSavedImageHasItsOwnCommit(t *testing.T) {
	c, folder := newCheckout(t), t.TempDir()
	first := c.git("rev-parse HEAD")
	c.build(folder, "a", "b")
	second := c.commit()
	c.build(folder, "a")
	plans := c.load(Options{Built: folder}, "a", "b")
	if got := c.tested(plans[0]); got.Commit != second || got.Dirty {
		t.Errorf("built again: got %+v", got)
	}
	if got := c.tested(plans[1]); !got.Dirty || got.Origins["acme/b:latest"] != (report.Origin{From: report.FromArchive, Commit: first}) {
		t.Errorf("left from the first commit: got %+v", got)
	}
}

func TestASavedImageIsDirtyWithoutItsOwnCleanRecord(t *testing.T) {
	for name, spoil := range map[string]func(c checkout, folder string) error{
		"no record": func(_ checkout, folder string) error {
			return os.Remove(filepath.Join(folder, "acme_a_latest_amd64.tar.json"))
		},
		"another image in its file": func(_ checkout, folder string) error {
			return os.Rename(filepath.Join(folder, "acme_b_latest_amd64.tar"), filepath.Join(folder, "acme_a_latest_amd64.tar"))
		},
		"built beside an edit that is gone": func(c checkout, folder string) error {
			testfiles.WriteInto(c.T, c.dir, map[string]string{"edit": "a"})
			c.build(folder, "a")
			return os.Remove(filepath.Join(c.dir, "edit"))
		},
	} {
		c, folder := newCheckout(t), t.TempDir()
		c.build(folder, "a", "b")
		if err := spoil(c, folder); err != nil {
			t.Fatal(err)
		}
		if got := c.tested(c.load(Options{Built: folder}, "a")[0]); !got.Dirty {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestACommitBetweenCellsIsNeverTheOneTested(t *testing.T) {
	c := newCheckout(t)
	first := c.git("rev-parse HEAD")
	plans := c.load(Options{Repeat: 2}, "a", "b")
	c.tested(plans[0])
	second := c.commit()
	if got := c.tested(plans[2]); got.Commit != first || got.Dirty {
		t.Errorf("with the image that the first cell made: got %+v", got)
	}
	if got := c.tested(plans[1]); got.Commit != first || !got.Dirty || got.Origins["acme/b:latest"].Commit != second {
		t.Errorf("with an image that was made after the commit: got %+v", got)
	}
}

func TestAShardsFingerprintFollowsItsValues(t *testing.T) {
	fingerprint := func(values string) string {
		c := checkout{t, testfiles.Write(t, map[string]string{
			"chart/Chart.yaml":       "{apiVersion: v2, name: a, version: 1.0.0}",
			"chart/templates/a.yaml": deployment(""),
			"s.yaml":                 "{apiVersion: hookproof/v1, kind: Scenario, name: s, install: {helm: {chart: chart, " + values + "}}, certificates: {owner: operator}}",
		})}
		return c.tested(c.load(Options{Shard: "1/2"}, "s")[0]).Values
	}
	one, same, other := fingerprint("values: {a: b, pin: s3cret}"), fingerprint("set: [pin=s3cret, a=b]"), fingerprint("values: {a: b, pin: another}")
	if one != same || one == other || strings.Contains(one, "s3cret") {
		t.Errorf("got %q, %q and %q", one, same, other)
	}
}
