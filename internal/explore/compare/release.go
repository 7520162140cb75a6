// Package compare finds the objects that two releases of an operator treat differently. It searches
// by the direct line, and reports only what the API server has confirmed on both sides.
//
// The two need not run at the same time. Probes are gathered, the earlier release's answers go into a Record,
// and the present release's answers turn that into Suspects, which each release then confirms.
package compare

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
)

const batchSize = 64

// Release is one side, while it is installed.
type Release struct {
	explorer  *explore.Explorer
	specimens []*explore.Specimen
	// sender takes the quickest way, and server the one through the API server.
	sender, server *explore.Sender
	traits
}

// traits are what a comparison needs of a release after it has gone.
type traits struct {
	// watched are those of kinds that an entry or a policy sees.
	kinds, watched []*explore.Kind
	own            Own
}

// NewRelease finds a valid object of each kind, where it can.
func NewRelease(ctx context.Context, explorer *explore.Explorer, own Own) (*Release, error) {
	specimens, err := explorer.Specimens(ctx)
	if err != nil {
		return nil, err
	}
	r := &Release{explorer: explorer, specimens: specimens, traits: traits{own: own}}
	r.sender, r.server = explorer.NewSender(ctx), &explore.Sender{Cluster: explorer.Cluster}
	for _, specimen := range specimens {
		r.kinds = lists.With(r.kinds, specimen.Kind)
		if !specimen.IsUnwatched {
			r.watched = lists.With(r.watched, specimen.Kind)
		}
	}
	return r, nil
}

// Vary sends the specimens' variations, once. Probes.Explore does that too.
func (r *Release) Vary(ctx context.Context) error {
	_, err := r.explorer.Explore(ctx)
	return err
}

// Specimens has one for each kind and version.
func (r *Release) Specimens() []*explore.Specimen { return r.specimens }

// kind returns nil for one that the release neither brings nor looks at.
func (t traits) kind(version schema.GroupVersionKind) *explore.Kind {
	return lists.First(t.kinds, func(kind *explore.Kind) bool { return kind.GroupVersionKind == version })
}

func (t traits) serves(kind *explore.Kind) bool {
	return !kind.Custom || t.kind(kind.GroupVersionKind) != nil
}

// send has a failed call repeated by itself, just after a valid object was answered.
func (r *Release) send(ctx context.Context, sender *explore.Sender, trials []*explore.Trial) error {
	valid := lists.First(r.specimens, func(specimen *explore.Specimen) bool { return len(specimen.Valid) > 0 })
	if valid == nil {
		return explore.Send(ctx, sender.Cluster, trials)
	}
	return sender.Search(ctx, valid.Valid[0].Case, trials)
}

func (r *Release) sendToServer(ctx context.Context, trials []*explore.Trial) error {
	return r.send(ctx, r.server, trials)
}

// isLost holds once a handler has hung or gone down.
func (r *Release) isLost() bool { return r.sender.GaveUp || r.server.GaveUp }

// search sends cases by the quickest way, and hands over each outcome. Once a handler has gone down, the outcomes have no verdict.
func (r *Release) search(ctx context.Context, list []*cases.Case, take func(int, cases.Outcome)) error {
	sent := 0
	for batch := range slices.Chunk(list, batchSize) {
		trials := explore.TrialsOf(batch)
		if !r.sender.GaveUp {
			if err := r.send(ctx, r.sender, trials); err != nil {
				return err
			}
		}
		for _, trial := range trials {
			take(sent, trial.Outcome)
			sent++
		}
	}
	return nil
}

// try sends one case. With viaServer it does not take the direct line.
func (r *Release) try(ctx context.Context, c *cases.Case, viaServer bool) (answer, error) {
	if viaServer {
		trial := &explore.Trial{Case: c}
		err := r.sendToServer(ctx, []*explore.Trial{trial})
		return answerOf(trial.Outcome), err
	}
	var got answer
	err := r.search(ctx, []*cases.Case{c}, func(_ int, outcome cases.Outcome) { got = answerOf(outcome) })
	return got, err
}
