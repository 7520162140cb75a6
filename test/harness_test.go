//go:build cluster

package test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/pkg/report"
)

var binary, repository, sharedImages string

// TestMain gives the tests a cache of their own, so that `down` spares the developer's clusters.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hookproof-test-")
	if err == nil {
		binary = filepath.Join(dir, "hookproof")
		repository, err = filepath.Abs("..")
	}
	if err == nil {
		sharedImages, err = cache.Dir("images")
	}
	if err == nil {
		_, err = command.Run(context.Background(), "go", "build", "-o", binary, "../cmd/hookproof")
	}
	if err := cmp.Or(err, os.Symlink(sharedImages, filepath.Join(dir, "images")), os.Setenv("HOOKPROOF_CACHE", dir)); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	_, err = command.Run(context.Background(), binary, "down")
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// project is a user's folder, in which the binary runs.
type project struct {
	t   testing.TB
	dir string
	env []string
}

func newProject(t testing.TB) *project {
	p := &project{t: t, dir: testfiles.Write(t, map[string]string{"tmp/.keep": ""})}
	p.env = []string{"TMPDIR=" + p.dir + "/tmp"}
	return p
}

// withOwnCache lets `down` and the search for leftovers see this project's clusters alone.
func (p *project) withOwnCache() *project {
	testfiles.WriteInto(p.t, p.dir, map[string]string{"cache/clusters/.keep": ""})
	if err := os.Symlink(sharedImages, p.dir+"/cache/images"); err != nil {
		p.t.Fatal(err)
	}
	p.env = append(p.env, "HOOKPROOF_CACHE="+p.dir+"/cache")
	p.t.Cleanup(func() { p.run("down") })
	return p
}

// write puts in for $repo the repository's path.
func (p *project) write(files map[string]string) {
	for name, text := range files {
		testfiles.WriteInto(p.t, p.dir, map[string]string{name: strings.ReplaceAll(text, "$repo", repository)})
	}
}

const (
	widgetImage = "images: [{name: \"example.com/widget-operator:dev\", go: \"$repo/fixtures/widget-operator/manager\"}]\n"
	widgetCases = "cases: [\"$repo/fixtures/widget-operator/cases/widgets.yaml\"]\n"
	nimOperator = "images: [{name: \"example.com/nim-operator:dev\", go: \"$repo/reference-operator/cmd/manager\"}]\ncases: [\"$repo/fixtures/nim\"]\n"
	selfSigned  = "certificates: {owner: operator}\n"
)

func widgetChart(fields string) string {
	return "install:\n  helm: {chart: \"$repo/fixtures/widget-operator/chart\", " + fields + "}\n"
}

func (p *project) scenario(parts ...string) *project {
	p.write(map[string]string{"hookproof.yaml": "apiVersion: hookproof/v1\nkind: Scenario\nname: it\n" + strings.Join(parts, "")})
	return p
}

// process is a call of the binary.
type process struct {
	project *project
	cmd     *exec.Cmd
	log     string
	ended   chan struct{}
}

func (p *project) start(args ...string) *process {
	output := must(os.CreateTemp(p.t.TempDir(), ""))
	defer output.Close()
	started := &process{project: p, cmd: exec.Command(binary, args...), log: output.Name(), ended: make(chan struct{})}
	started.cmd.Dir, started.cmd.Env, started.cmd.Stdout, started.cmd.Stderr = p.dir, append(os.Environ(), p.env...), output, output
	started.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := started.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = started.cmd.Wait() // the status is read later
		close(started.ended)
	}()
	p.t.Cleanup(func() {
		_ = started.cmd.Process.Signal(syscall.SIGTERM) // it has ended, unless the test failed
		<-started.ended
	})
	return started
}

func (p *project) run(args ...string) *process {
	started := p.start(args...)
	<-started.ended
	return started
}

func (c *process) output() string { return string(must(os.ReadFile(c.log))) }

// until fails the test if the process ends before something holds.
func (c *process) until(what string, holds func() bool) *process {
	c.project.t.Helper()
	for !holds() {
		select {
		case <-c.ended:
			c.project.t.Fatalf("it ended before %s:\n%s", what, c.output())
		case <-time.After(50 * time.Millisecond):
		}
	}
	return c
}

func (c *process) untilPrinted(text string) *process {
	c.project.t.Helper()
	return c.until(text, func() bool { return strings.Contains(c.output(), text) })
}

// signal goes to the whole group, as Ctrl-C does, or for SIGTERM to the process alone, as a CI runner's does.
func (c *process) signal(signal syscall.Signal) *process {
	target, sent := -c.cmd.Process.Pid, time.Now()
	if signal == syscall.SIGTERM {
		target = -target
	}
	if err := syscall.Kill(target, signal); err != nil {
		c.project.t.Fatal(err)
	}
	<-c.ended
	c.project.t.Logf("it ended %.1fs after %s", time.Since(sent).Seconds(), signal)
	return c
}

// expect waits for the end, and wants an exit status and some patterns in the output.
func (c *process) expect(status int, patterns ...string) *process {
	c.project.t.Helper()
	<-c.ended
	output := c.output()
	lacking := slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(output) })
	if got := c.cmd.ProcessState.ExitCode(); got != status || len(lacking) > 0 {
		c.project.t.Errorf("%q: wanted the status %d and got %d, without %q:\n%s", c.cmd.Args[1:], status, got, lacking, output)
	}
	return c
}

func (p *project) report() (r report.Report) {
	if err := json.Unmarshal(must(os.ReadFile(p.dir+"/artifacts/it/report.json")), &r); err != nil {
		p.t.Fatal(err)
	}
	return r
}

func (p *project) expectChanges(patterns ...string) {
	p.t.Helper()
	changes := strings.Join(p.report().Tested.Changes, "\n")
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(changes) {
			p.t.Errorf("the report's changes lack %q:\n%s", pattern, changes)
		}
	}
}

// nodes names the containers of a project with a cache of its own.
func (p *project) nodes() (names []string) {
	for _, claim := range must(filepath.Glob(p.dir + "/cache/clusters/hookproof-*")) {
		names = append(names, filepath.Base(claim)+"-control-plane")
	}
	return names
}

func onEngine(args ...string) (string, error) {
	return must(engine.Find(context.Background())).Run(context.Background(), args...)
}
