// Package diff is `hookproof diff`: it installs two releases side by side, and tells what they treat differently.
package diff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/command/suite"
	"github.com/hookproof/hookproof/internal/explore/compare"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/pkg/report"
)

// side is one release on its cluster.
type side struct {
	name    string
	plan    *suite.Plan
	run     *suite.Run
	release *compare.Release
	probes  compare.Probes
}

// notWorking is the error of a release whose admission never worked.
type notWorking struct{ side, reason string }

func (n notWorking) Error() string {
	return fmt.Sprintf("the %s release does not work, so nothing was compared: %s", n.side, n.reason)
}

// Run returns the comparison, or nil if there is none, with the exit status. It prints its progress.
func Run(ctx context.Context, pair *suite.Pair, progress io.Writer) (result *report.Diff, status int, err error) {
	earlier, present := &side{name: "earlier", plan: pair.Earlier}, &side{name: "present", plan: pair.Present}
	var held bytes.Buffer
	var both sync.WaitGroup
	both.Go(func() { earlier.start(ctx, &held) })
	present.start(ctx, progress)
	both.Wait()
	_, _ = held.WriteTo(progress) // there is nowhere to report a failure to print
	defer func() {                // even after a panic
		var earlierEnd suite.Result
		both.Go(func() { earlierEnd = earlier.run.Finish() })
		presentEnd := present.run.Finish()
		both.Wait()
		status, err = conclude(result, err, presentEnd, earlierEnd)
	}()
	if err := cmp.Or(present.whyNotWorking(), earlier.whyNotWorking()); err != nil {
		return nil, 0, err
	}
	// The comparison ends as soon as either cluster does.
	live, stop := context.WithCancel(present.run.Search().Context())
	defer stop()
	defer context.AfterFunc(earlier.run.Search().Context(), stop)()
	suspects, err := search(live, pair, earlier, present, progress)
	if err != nil {
		return nil, 0, errors.New(earlier.redacted(present.redacted(err.Error())))
	}
	return describe(pair, suspects, earlier, present), 0, nil
}

func (s *side) start(ctx context.Context, progress io.Writer) {
	s.run = s.plan.Start(ctx, progress)
	s.run.Check(s.plan.Checks[0])
}

func (s *side) redacted(text string) string { return s.run.Search().Redactor().Message(text) }

func (s *side) whyNotWorking() error {
	if installed := s.run.Check(s.plan.Checks[0]); installed.Status != report.Pass {
		return notWorking{s.name, installed.Message}
	}
	if unsettled := s.run.Operator().Facts().Unsettled; unsettled != nil {
		return notWorking{s.name, s.redacted(unsettled.Error())}
	}
	return nil
}

func (s *side) explore(ctx context.Context) (err error) {
	s.release, err = s.run.Operator().Extras().Compared(ctx)
	if err != nil {
		return err
	}
	return s.probes.Explore(ctx, s.release)
}

func search(ctx context.Context, pair *suite.Pair, earlier, present *side, progress io.Writer) (*compare.Suspects, error) {
	tell := func(text string) { _, _ = fmt.Fprintln(progress, "  "+text) }
	tell("exploring both releases")
	if err := together(ctx, earlier.explore, present.explore); err != nil {
		return nil, err
	}
	probes := &earlier.probes
	probes.Merge(&present.probes)
	probes.AddCases(pair.Stated, pair.Others)
	tell("sending all objects to each")
	record, err := compare.NewRecord(ctx, earlier.release, probes)
	if err != nil {
		return nil, err
	}
	suspects, err := record.Compare(ctx, present.release)
	if err != nil {
		return nil, err
	}
	tell("shrinking and confirming what differs")
	if err := suspects.Shrink(ctx, earlier.release, present.release); err != nil {
		return nil, err
	}
	return suspects, together(ctx,
		func(ctx context.Context) error { return suspects.ConfirmEarlier(ctx, earlier.release) },
		func(ctx context.Context) error { return suspects.ConfirmPresent(ctx, present.release) })
}

func together(ctx context.Context, parts ...func(context.Context) error) error {
	var group errgroup.Group
	for _, part := range parts {
		group.Go(func() error { return part(ctx) })
	}
	return group.Wait()
}

// describe also writes the cases.
func describe(pair *suite.Pair, suspects *compare.Suspects, earlier, present *side) *report.Diff {
	coverage := suspects.Coverage
	result := &report.Diff{
		APIVersion: report.APIVersion, Kind: report.DiffKind, Scenario: pair.Present.Scenario.Name, Against: pair.Against,
		Requests: coverage.Requests, OutOfTime: coverage.IsOutOfTime, Kinds: coverage.Kinds, NotCompared: coverage.NotCompared,
		OnlyEarlier: coverage.OnlyEarlier, OnlyPresent: coverage.OnlyPresent,
		Differences: []report.Difference{}, Incomplete: suspects.WhyIncomplete(),
	}
	differences := suspects.Differences()
	result.Differences = append(result.Differences, lists.Map(differences, compare.Difference.Describe)...)
	for _, each := range []*side{earlier, present} {
		each.run.Search().LearnSecrets() // an operator may make one at its first request
		each.run.Search().Redactor().Report(result)
	}
	// Keep knows only the present release's secrets.
	standIns := earlier.run.Search().Redactor().StandIns()
	for i, difference := range differences {
		if described := &result.Differences[i]; difference.MeantBy == nil {
			written := cases.WithoutSecrets([]*cases.Case{difference.Case}, standIns)
			described.File = present.run.Search().Keep(strings.ReplaceAll(string(difference.Change), " ", "-"), described.Summary(), written)
		}
	}
	return result
}

// conclude gives the exit status. A difference stands whatever else went wrong.
func conclude(result *report.Diff, searchErr error, ends ...suite.Result) (int, error) {
	endErr := cmp.Or(ends[0].Err, ends[1].Err)
	if result != nil && slices.ContainsFunc(result.Differences, func(d report.Difference) bool { return d.MeantBy == "" }) {
		return suite.ExitFailed, endErr
	}
	for _, end := range ends {
		// A release that fails to install is no difference.
		if status := end.ExitStatus(); status != suite.ExitPassed && status != suite.ExitFailed {
			return status, cmp.Or(endErr, searchErr)
		}
	}
	switch {
	case errors.As(searchErr, &notWorking{}), searchErr == nil && result != nil && result.Incomplete != "":
		return suite.ExitIncomplete, searchErr
	case searchErr != nil:
		return suite.ExitHost, searchErr
	}
	return suite.ExitPassed, nil
}
