package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// detour is how many requests for a kind go through the API server after its handler has hung up.
// A port-forward takes a second to pass a hang-up on, in which the API server answers about as many.
const detour = 256

// searcher sends each request by the direct line if its kind has one, and otherwise through the API server.
type searcher struct {
	cluster, line cases.Admitter

	mutex sync.Mutex
	// detours has a key for each kind that has a line, and the number of requests that are yet to go round it.
	detours map[schema.GroupVersionKind]int
	// reasons say, for each kind, why some or all of its requests went through the API server.
	reasons map[schema.GroupVersionKind]string
}

// Searcher sends dry runs by the direct line where that can be had, and otherwise through the API server.
// Its answers are not confirmed; those of NewSender are.
func (e *Explorer) Searcher(ctx context.Context) cases.Admitter {
	if e.searcher != nil {
		return e.searcher
	}
	if e.Line == nil || e.IsGuest || e.isGentle() {
		return e.Cluster
	}
	specimens, err := e.Specimens(ctx)
	if err != nil {
		return e.Cluster // whoever asks for the specimens meets the error
	}
	e.searcher = &searcher{cluster: e.Cluster, detours: map[schema.GroupVersionKind]int{}, reasons: map[schema.GroupVersionKind]string{}}
	for _, specimen := range specimens {
		if policies := specimen.Entries.Policies(); len(policies) > 0 {
			e.searcher.drop(specimen.Kind.GroupVersionKind, "only the API server evaluates "+policies[0].String())
		}
	}
	specimens = slices.DeleteFunc(slices.Clone(specimens), func(specimen *Specimen) bool {
		return len(specimen.Valid) == 0 || e.searcher.reasons[specimen.Kind.GroupVersionKind] != ""
	})
	line, lineErr := e.Line(ctx, specimens)
	e.searcher.line = line
	for _, specimen := range specimens {
		e.searcher.detours[specimen.Kind.GroupVersionKind] = 0
	}
	for _, specimen := range specimens {
		err := lineErr
		if err == nil {
			err = answersAlike(ctx, line, specimen.Best())
		}
		if err != nil {
			e.searcher.drop(specimen.Kind.GroupVersionKind, err.Error())
		}
	}
	return e.searcher
}

// IsDirect reports whether Searcher has found a direct line for some kind.
func (e *Explorer) IsDirect() bool {
	if e.searcher == nil {
		return false
	}
	e.searcher.mutex.Lock()
	defer e.searcher.mutex.Unlock()
	return len(e.searcher.detours) > 0
}

// WhyIndirect has a sentence for each kind whose objects could not all go by the direct line.
func (e *Explorer) WhyIndirect() (sentences []string) {
	if e.searcher == nil {
		return nil
	}
	e.searcher.mutex.Lock()
	defer e.searcher.mutex.Unlock()
	for kind, reason := range e.searcher.reasons {
		sentences = append(sentences, fmt.Sprintf("variations of %s %s went through the API server, which is slower: %s", kind.Kind, kind.GroupVersion(), reason))
	}
	slices.Sort(sentences)
	return sentences
}

// NewSender returns one that searches by Searcher, and confirms through the API server.
func (e *Explorer) NewSender(ctx context.Context) *Sender {
	return &Sender{Cluster: e.Cluster, Searcher: e.Searcher(ctx), excuse: func() { e.excused = time.Now() }}
}

// IsExcused reports whether a container's end may have been the direct line's own doing, by an object that was not defaulted or not valid.
func (e *Explorer) IsExcused(end time.Time) bool { return !end.After(e.excused) }

// answersAlike holds if the line makes the same of an accepted object as the API server did. Values may differ, as a time does.
func answersAlike(ctx context.Context, line cases.Admitter, valid *Trial) error {
	again := &Trial{Case: valid.Case}
	if err := Send(ctx, line, []*Trial{again}); err != nil {
		return err
	}
	if !again.Accepted() {
		return fmt.Errorf("sent straight to the pod, an object that the API server accepts met %s", again.Outcome)
	}
	if valid.Object == nil {
		return nil
	}
	server, direct := placesIn(valid.Object), placesIn(again.Object)
	for _, place := range slices.Sorted(maps.Keys(direct)) {
		if server[place] == nil {
			return fmt.Errorf("sent straight to the pod, an object came back with %s, which the API server's answer lacks", place)
		}
	}
	for _, place := range slices.Sorted(maps.Keys(server)) {
		// The line cannot default all that a mutator adds to a built-in kind, so there only a missing item of an outer list counts.
		isOuterItem := slices.IndexFunc(server[place], isIndex) == len(server[place])-1
		if direct[place] == nil && (isOuterItem || !again.Unvalidated) {
			return fmt.Errorf("sent straight to the pod, an object came back without %s, which the API server's answer has", place)
		}
	}
	return nil
}

func isIndex(step any) bool {
	_, isNumber := step.(int)
	return isNumber
}

func placesIn(object map[string]any) map[string]generate.Path {
	places := map[string]generate.Path{}
	generate.Path{}.Walk(generate.Recreatable(object), func(path generate.Path, value any) bool {
		if len(path) > 0 && value != nil {
			places[path.String()] = path
		}
		return true
	})
	return places
}

// Admit falls back on the API server for whatever the line cannot serve.
func (s *searcher) Admit(ctx context.Context, requests ...cases.Request) ([]cases.Answer, error) {
	answers := make([]cases.Answer, len(requests))
	direct, rest := s.divide(requests)
	if err := admitSome(ctx, s.line, requests, direct, answers); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		s.excuse(requests[direct[0]].Case.Object.GroupVersionKind(), err.Error())
		rest = append(rest, direct...)
	}
	if err := admitSome(ctx, s.cluster, requests, rest, answers); err != nil {
		return nil, err
	}
	for i, answer := range answers {
		s.learn(requests[i].Case.Object.GroupVersionKind(), answer.Outcome)
	}
	return answers, nil
}

// divide returns the places of the requests for the line, and of the others.
func (s *searcher) divide(requests []cases.Request) (direct, rest []int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, request := range requests {
		kind := request.Case.Object.GroupVersionKind()
		left, hasLine := s.detours[kind]
		if hasLine && left == 0 && request.IsPlainDryRun() {
			direct = append(direct, i)
			continue
		}
		rest = append(rest, i)
		if left > 0 {
			s.detours[kind]--
		}
	}
	return direct, rest
}

func admitSome(ctx context.Context, admitter cases.Admitter, requests []cases.Request, places []int, answers []cases.Answer) error {
	if len(places) == 0 {
		return nil
	}
	some := lists.Map(places, func(place int) cases.Request { return requests[place] })
	got, err := admitter.Admit(ctx, some...)
	for i, answer := range got {
		answers[places[i]] = answer
	}
	return err
}

func (s *searcher) learn(kind schema.GroupVersionKind, outcome cases.Outcome) {
	if outcome.Unvalidated && (outcome.HungUp() || outcome.TimedOut()) {
		s.drop(kind, "a handler gave no answer for an object that the API server had not defaulted and validated")
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, hasLine := s.detours[kind]; hasLine && outcome.HungUp() {
		s.detours[kind] = detour
	}
}

func (s *searcher) excuse(kind schema.GroupVersionKind, reason string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reasons[kind] = reason
}

// drop takes a kind's line away for good.
func (s *searcher) drop(kind schema.GroupVersionKind, reason string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reasons[kind] = reason
	delete(s.detours, kind)
}
