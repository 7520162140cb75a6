package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-wordwrap"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/host/stopwatch"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/platform/kube"
	"github.com/hookproof/hookproof/internal/report/diagnostics"
	"github.com/hookproof/hookproof/internal/report/render"
	"github.com/hookproof/hookproof/internal/report/signoff"
	"github.com/hookproof/hookproof/pkg/report"
)

// output is the one way out of a run: to the terminal, the reports and the diagnostics. All that
// holds somebody's message passes its redactor here.
type output struct {
	dir      string
	redactor redact.Redactor
	terminal *render.Terminal
	// since is when the last check ended. past is the evidence of the next failure, if that lies in the past.
	since time.Time
	past  *objects.PodLogs
	// errand is set if no report may be written, since the operator may be a twin or an earlier release.
	errand Errand
	// part is the number of a shard whose report is joined with others, or 0.
	part int
}

func (p *Plan) newOutput(out io.Writer) *output {
	o := &output{dir: p.Dir(), terminal: render.NewTerminal(out), errand: p.options.Errand}
	if p.isPart {
		o.part = p.shard.Index
	}
	o.redactor.Learn(p.Path.Describe().Secrets...)
	o.redactor.LearnFrom(slices.Concat(p.Prerequisites, p.CasePrerequisites, p.Shipped)...)
	for _, c := range slices.Concat(p.Cases, p.Samples) {
		if c.Object.GetKind() == "Secret" {
			o.redactor.LearnFrom(c.Object)
		}
	}
	return o
}

func (o *output) checkEnded(result *report.Check) {
	o.redactor.Report(result)
	o.terminal.CheckEnded(*result)
	o.since, o.past = time.Now(), nil
}

func (o *output) exhibit(past *objects.PodLogs) { o.past = past }

// redacted returns an error that may be printed.
func (o *output) redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(o.redactor.Message(err.Error()))
}

func (o *output) diagnose(ctx context.Context, client *kube.Client, scope diagnostics.Scope, id, step string) ([]report.Quote, error) {
	dir := filepath.Join(o.dir, artifact.Diagnostics, id)
	if o.errand != "" {
		dir = filepath.Join(o.dir, string(o.errand), artifact.Diagnostics, id)
	}
	if o.part > 1 && (id == "setup" || checks.InEveryShard(id)) {
		dir += fmt.Sprint(".shard", o.part)
	}
	// The first failure of a check has the folder of its name.
	if _, err := os.Stat(dir); err == nil {
		dir += "." + step
	}
	if o.past != nil {
		return nil, diagnostics.WritePast(dir, o.past, &o.redactor)
	}
	scope.Since = o.since
	return diagnostics.Collect(ctx, client, dir, scope, &o.redactor)
}

const standInNote = "Each run of x, X and 0 stands in for a secret. If the answer depends on its value, put the value back."

// writeCases returns the file's name within the run's folder.
func (o *output) writeCases(name, comment string, list []*cases.Case) (string, error) {
	for _, c := range list {
		o.redactor.LearnNames(c.Object.GetAPIVersion(), c.Object.GetKind())
	}
	clean := cases.WithoutSecrets(list, o.redactor.StandIns())
	manifests, err := cases.Format(clean...)
	if err != nil {
		return "", err
	}
	// A case's key is a digest of all that it sends.
	if !slices.EqualFunc(list, clean, func(a, b *cases.Case) bool { return a.Key() == b.Key() }) {
		comment += "\n" + standInNote
	}
	text := artifact.FoundHeader
	for line := range strings.Lines(wordwrap.WrapString(render.Plain(o.redactor.Message(comment)), 110)) {
		text += "# " + strings.TrimSpace(line) + "\n"
	}
	file := filepath.Join(artifact.Found, name+".yaml")
	if err := os.MkdirAll(filepath.Join(o.dir, artifact.Found), 0o755); err != nil {
		return "", err
	}
	return file, artifact.Write(filepath.Join(o.dir, file), []byte(text+string(manifests)))
}

// writeFirst replaces an earlier run's reports, so that neither a kill nor a full disk leaves its
// pass in place, nor a sign-off that rests on it.
func (o *output) writeFirst(r *report.Report) error {
	if o.errand != "" {
		return o.clearSearch()
	}
	if o.part > 0 {
		return nil
	}
	if err := signoff.Withdraw(o.dir, time.Now()); err != nil {
		return err
	}
	if err := artifact.CheckDiagnostics(o.dir, isDiagnosed); err != nil {
		// An earlier report of ours is replaced all the same, and so still vouches for the rest of the folder.
		if artifact.HasReport(o.dir) {
			_ = o.write(r) // the refusal is what is reported
		}
		return err
	}
	err := cmp.Or(
		os.RemoveAll(filepath.Join(o.dir, artifact.Diagnostics)),
		artifact.RemoveFound(o.dir, ""),
		artifact.Remove(filepath.Join(o.dir, artifact.Report)),
		artifact.Remove(filepath.Join(o.dir, artifact.JUnit)))
	if err != nil {
		return err
	}
	return o.write(r)
}

func (o *output) write(r *report.Report) error {
	r.Verdict, r.Seconds = r.Judge(), stopwatch.Since(r.Started)
	o.redactor.Report(r)
	text, jsonErr := json.MarshalIndent(r, "", "  ")
	junit, junitErr := render.JUnit(r)
	err := errors.Join(jsonErr, junitErr, os.MkdirAll(o.dir, 0o755))
	if err == nil {
		err = cmp.Or(artifact.Write(filepath.Join(o.dir, artifact.Report), append(text, '\n')), artifact.Write(filepath.Join(o.dir, artifact.JUnit), junit))
	}
	if err != nil {
		return fmt.Errorf("write the reports: %w", err)
	}
	return nil
}

// writeLast writes the reports with the run's error, prints the verdict, and returns that error with its own.
func (o *output) writeLast(r *report.Report, runErr error) error {
	if o.errand != "" || o.part > 0 {
		o.redactor.Report(r)
		return o.redacted(runErr)
	}
	defer o.terminal.End(r, o.dir)
	r.Error = ""
	if runErr != nil {
		r.Error = runErr.Error()
	}
	// A report of ours would make the user's files beside it look like ours too.
	if errors.As(runErr, &artifact.Foreign{}) {
		r.Verdict = r.Judge()
		o.redactor.Report(r)
		return o.redacted(runErr)
	}
	if err := o.write(r); err != nil && !strings.Contains(r.Error, err.Error()) {
		runErr = errors.Join(runErr, err)
		r.Error = runErr.Error()
		_ = o.write(r) // so that the one file that could be written holds no pass
	}
	return o.redacted(runErr)
}

// isDiagnosed reports whether a run may have a folder of diagnostics by this name.
func isDiagnosed(name string) bool {
	return name == "setup" || slices.Contains(checks.IDs(), name) || checks.IsOwn(name)
}
