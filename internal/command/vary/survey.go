package vary

import (
	"context"
	"regexp"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

// maxSteps bounds the trials of one chart.
const maxSteps = 400

// Survey is what came of changing a chart's values.
type Survey struct {
	// Trials begin with the chart as it was given. Each comes after its parents. One that changed nothing is not among them.
	Trials []*Trial
	// Idle are the changes to values that name webhooks which had no effect, alone or in any mode.
	Idle []Change
	// Values and Renders count the work. LeftOut counts the trials that were past the limit.
	Values, Renders, LeftOut int
}

// surveyor is a survey under way.
type surveyor struct {
	renderer
	Survey
	steps int
	// base is the chart with its webhooks on, and singles are its trials with one change each.
	base    *Trial
	singles []*Trial
}

func newSurveyor(chart install.Path) *surveyor {
	s := &surveyor{renderer: renderer{chart: chart}}
	s.base = s.render(nil)
	s.Trials = []*Trial{s.base}
	return s
}

func changesFor(t *Trial) []Change {
	changes := Choose(helm.Values(t.Path), helm.Choices(t.Path))
	for i, change := range changes {
		if change.Kind == List && helm.TakesApart(t.Path, change.Value) {
			changes[i].IsGuess = true
		}
	}
	return changes
}

// Explore changes the values of a chart that renders: one at a time, and then in the pairs that go together.
func Explore(ctx context.Context, chart install.Path) (Survey, error) {
	s := newSurveyor(chart)
	if !s.base.hasEntries() {
		s.turnOn(ctx)
	}
	changes := changesFor(s.base)
	s.trySingles(ctx, changes)
	modes := s.certificateModes(ctx)
	s.followInto(ctx, modes)
	s.wake(ctx, modes)
	s.Idle = s.idle()
	s.Values = len(lists.With([]string{}, lists.Map(changes, func(change Change) string { return change.Value })...))
	s.Renders = int(s.renders.Load())
	return s.Survey, context.Cause(ctx)
}

// Modes tries only the switches and the modes, and returns the trials that render otherwise than the chart as it was given.
func Modes(ctx context.Context, chart install.Path) []*Trial {
	s := newSurveyor(chart)
	s.trySingles(ctx, lists.Where(changesFor(s.base), func(change Change) bool {
		return choosesCertificate(change) || isChoice(change) && !aboutPods.MatchString(change.Value)
	}))
	s.certificateModes(ctx)
	return lists.Where(s.Trials, func(t *Trial) bool { return t.hasEffect && !onlyNamesASecret(t) })
}

// onlyNamesASecret holds for a pair of a Secret's name and a mode that renders without it.
func onlyNamesASecret(t *Trial) bool {
	isName := func(half *Trial) bool { return half.Change.Kind == Name }
	isMode := func(half *Trial) bool { return half.hasEffect && isChoice(half.Change) }
	return slices.ContainsFunc(t.Parents, isName) && slices.ContainsFunc(t.Parents, isMode)
}

// run renders as many of the steps as the limit allows.
func (s *surveyor) run(ctx context.Context, steps []step) []*Trial {
	allowed := min(len(steps), maxSteps-s.steps)
	s.steps += allowed
	s.LeftOut += len(steps) - allowed
	return s.try(ctx, steps[:allowed])
}

// keep adds the trials that have something to judge, and returns all.
func (s *surveyor) keep(trials []*Trial) []*Trial {
	s.Trials = append(s.Trials, lists.Where(trials, (*Trial).differs)...)
	return trials
}

func stepsFrom(parent *Trial, changes []Change) []step {
	return lists.Map(changes, func(change Change) step { return step{change, []*Trial{parent}} })
}

// pair is the step that adds the change of one trial to another.
func pair(first, second *Trial) step { return step{second.Change, []*Trial{first, second}} }

func isChoice(change Change) bool { return change.Kind == Switch || change.Kind == Mode }

var aboutSecrets = regexp.MustCompile(`(?i)secret\.?(name)?$`)

// choosesCertificate holds for a change that may give the certificate another maker.
func choosesCertificate(change Change) bool {
	if change.Kind == Name {
		return aboutSecrets.MatchString(change.Value)
	}
	isOwnMode := change.Kind == Mode && !aboutWebhooks.MatchString(change.Value) // it was chosen for its words
	return isOwnMode || isChoice(change) && aboutCertificates.MatchString(change.Set[0])
}

// turnOn makes the base the first trial with a webhook, if one switch or two bring it.
func (s *surveyor) turnOn(ctx context.Context) {
	switches := lists.Where(changesFor(s.base), func(change Change) bool { return isChoice(change) && namesWebhooks(change.Set[0]) })
	singles := s.run(ctx, stepsFrom(s.base, switches))
	on := lists.First(singles, (*Trial).hasEntries)
	for i := 1; on == nil && i < min(len(singles), maxPaired); i++ {
		steps := lists.Map(switches[:i], func(change Change) step { return step{change, []*Trial{singles[i]}} })
		on = lists.First(s.run(ctx, steps), (*Trial).hasEntries)
	}
	if on != nil {
		on.Parents = []*Trial{s.base}
		s.base, s.Trials = on, append(s.Trials, on)
	}
}

func (s *surveyor) trySingles(ctx context.Context, changes []Change) {
	s.singles = s.keep(s.run(ctx, stepsFrom(s.base, changes)))
	s.turnOff(ctx)
}

// turnOff is for a chart that has a switch for each of its webhooks, and none for all.
func (s *surveyor) turnOff(ctx context.Context) {
	all := s.base.entries()
	partial := lists.Where(s.singles, func(t *Trial) bool { return t.hasEffect && t.Change.Kind == Switch && t.entries() < all })
	if len(partial) < 2 || len(lists.Where(partial, (*Trial).hasEntries)) < len(partial) {
		return
	}
	together := Change{Kind: Switch, Set: lists.Gather(partial, func(t *Trial) []string { return t.Change.Set })}
	s.keep(s.run(ctx, []step{{together, append([]*Trial{s.base}, partial...)}}))
}

// maxPaired bounds the changes of which each two are tried together.
const maxPaired = 10

// certificateModes tries the choices about the certificate in pairs, since one maker often has to be turned off for another.
// It returns the trials, single or paired, that are a mode of their own.
func (s *surveyor) certificateModes(ctx context.Context) (modes []*Trial) {
	choices := lists.Where(s.singles, func(t *Trial) bool { return choosesCertificate(t.Change) })
	choices = choices[:min(len(choices), maxPaired)]
	var steps []step
	for i, second := range choices {
		for _, first := range choices[:i] {
			switch {
			case first.Change.Value == second.Change.Value:
			case first.differs():
				steps = append(steps, pair(first, second))
			default:
				steps = append(steps, pair(second, first))
			}
		}
	}
	for _, t := range slices.Concat(choices, s.keep(s.run(ctx, steps))) {
		// A pair is a mode only if one of its halves is none.
		isNew := slices.ContainsFunc(t.Parents, func(parent *Trial) bool { return !parent.hasEffect })
		if t.hasEffect && t.HasWebhook() && (isNew || len(t.Parents) == 1) {
			modes = append(modes, t)
		}
	}
	return modes
}

// followInto changes each name and port in each mode, whose templates have to follow it too.
func (s *surveyor) followInto(ctx context.Context, modes []*Trial) {
	var steps []step
	for _, mode := range modes {
		for _, single := range s.singles {
			if single.hasEffect && (single.Renames() || single.Change.Kind == Port) {
				steps = append(steps, pair(mode, single))
			}
		}
	}
	s.keep(s.run(ctx, steps))
}

// isIdle holds for a single change that has shown no effect so far, alone or in a pair, with any word for its value.
func (s *surveyor) isIdle(single *Trial) bool {
	isOfValue := func(t *Trial) bool { return t.Change.Value == single.Change.Value }
	return !slices.ContainsFunc(s.Trials, func(kept *Trial) bool {
		isIdleHalf := len(kept.Parents) > 0 && kept.Parents[0] == single
		return isOfValue(kept) || isIdleHalf
	})
}

// wake tries the changes that did nothing alone with each other choice, which may be what they wait for.
func (s *surveyor) wake(ctx context.Context, modes []*Trial) {
	choices := lists.Where(s.singles, func(t *Trial) bool { return t.hasEffect && (isChoice(t.Change) || t.Change.Kind == Replicas) })
	for _, setting := range lists.With(slices.Clone(modes), choices...) {
		idle := lists.Where(s.singles, func(t *Trial) bool { return namesWebhooks(t.Change.Value) && s.isIdle(t) })
		if len(idle) == 0 {
			return
		}
		// One render with all of them shows that most settings wake none.
		all := Change{Set: lists.Gather(idle, func(t *Trial) []string { return t.Change.Set })}
		if slices.ContainsFunc(s.run(ctx, stepsFrom(setting, []Change{all})), (*Trial).differs) {
			s.keep(s.run(ctx, lists.Map(idle, func(t *Trial) step { return pair(setting, t) })))
		}
	}
}

// idle lists the changes of which it is safe to say that they do nothing.
func (s *surveyor) idle() (idle []Change) {
	if s.LeftOut > 0 {
		return nil // a trial that was left out might have shown an effect
	}
	for _, t := range s.singles {
		change := t.Change
		isTold := slices.ContainsFunc(idle, func(told Change) bool { return told.Value == change.Value })
		if !isTold && namesWebhooks(change.Value) && s.isIdle(t) && !helm.MayActOnCluster(s.chart, change.Value) {
			change.Set = t.Set
			idle = append(idle, change)
		}
	}
	return idle
}
