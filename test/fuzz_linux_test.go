//go:build cluster

package test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func (p *project) filesIn(dir string) map[string]string {
	files := map[string]string{}
	for _, name := range must(filepath.Glob(filepath.Join(p.dir, dir, "*"))) {
		files[filepath.Base(name)] = string(must(os.ReadFile(name)))
	}
	return files
}

func TestFuzzFindsWhatRunCannot(t *testing.T) {
	operator := widgetChart("values: {operator: {fault: panics-on-rare-mix}}") + widgetImage + widgetCases + selfSigned + "revision: 3\nstrict: true\n"
	p := newProject(t).withOwnCache().scenario(operator)
	const found = "artifacts/it/found/fuzz-survives-variations-1.yaml"

	search := p.start("fuzz", "hookproof.yaml", "--time", "5m", "--corpus", "corpus").untilPrinted("case:")
	search.signal(syscall.SIGINT).expect(1, "twin steers", `(?s)variations of .run. are judged.*finding survives-variations.*index out of range.*panic at \S+validate.go:\d+`, regexp.QuoteMeta(found), "reached: ")
	if shown := p.filesIn("artifacts/it/found")[filepath.Base(found)]; !strings.Contains(shown, "shape: square") || strings.Contains(shown, "parent:") {
		t.Errorf("the case is not the smallest:\n%s", shown)
	}
	if _, err := os.Stat(p.dir + "/artifacts/it/report.json"); err == nil || len(p.nodes()) > 0 {
		t.Errorf("it left a report, or the nodes %q", p.nodes())
	}
	cover := exec.Command("go", "tool", "cover", "-func", p.dir+"/artifacts/it/fuzz/handlers.cover")
	if functions, err := cover.CombinedOutput(); err != nil || !regexp.MustCompile(`isRareMix\s+100`).Match(functions) {
		t.Errorf("%v:\n%s", err, functions)
	}

	// A second is too short to climb there again.
	before := p.filesIn("corpus")
	p.run("fuzz", "hookproof.yaml", "--time", "1s", "--corpus", "corpus").expect(1, "index out of range")
	after := p.filesIn("corpus")
	maps.DeleteFunc(after, func(name, _ string) bool { return before[name] == "" })
	if len(before) == 0 || !maps.Equal(before, after) {
		t.Errorf("the corpus changed from %v to %v", before, after)
	}

	p.run("run", "hookproof.yaml", "--only", "survives-variations").expect(0)
	p.scenario(operator, "generate: {corpus: corpus}\n").run("run", "hookproof.yaml", "--only", "survives-variations").expect(1, "index out of range")
}

func TestFuzzGoesOnAfterACrash(t *testing.T) {
	p := newProject(t).withOwnCache().scenario(widgetChart("values: {operator: {fault: exits-on-bad-count}}"), widgetImage, widgetCases, selfSigned)
	p.run("fuzz", "hookproof.yaml", "--time", "60s").expect(1, `(?s)the webhook went down.* [1-9]\d+ objects/s, \d+ of \d+ statements`)
}
