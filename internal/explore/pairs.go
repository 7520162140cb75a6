package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/generate"
)

const (
	// pairEvery is how often a variation is a random pair.
	pairEvery = 8
	// maxPlanned bounds the pairs that are chosen for one target, and the others the features that they are chosen from.
	maxPlanned  = 800
	maxOfASort  = 64
	maxSiblings = 10
)

// feature is an object that has one thing more than the first valid one, with any repairs that this needed.
type feature struct {
	*Trial
	branch
	edit generate.Edit
}

// pairs puts two features into one object, since many rules are about two fields.
type pairs struct {
	schema *generate.Schema
	// added are all accepted additions. Of the operator's own fields, switches are those that set a mode, a flag
	// or a number above 1, and parts those that have fields of their own or that a rule is about.
	added, switches, parts []*feature
	// siblings has the own additions by their parent, in the order of parents.
	siblings map[string][]*feature
	parents  []string

	made      map[[2]*feature]bool
	isPlanned bool
}

func newPairs(schema *generate.Schema) *pairs {
	return &pairs{schema: schema, siblings: map[string][]*feature{}, made: map[[2]*feature]bool{}}
}

func (p *pairs) add(f *feature) {
	isAddition := f.edit.Change == generate.Adds
	if isAddition {
		p.added = append(p.added, f)
	}
	if f.isLate || p.isPlanned || !p.schema.IsOwn(f.edit.Path) {
		return
	}
	switch {
	case p.isSwitch(f.edit) && len(p.switches) < maxOfASort:
		p.switches = append(p.switches, f)
	case isAddition && (!f.Parent.Accepted() || p.schema.HasFields(f.edit.Path)) && len(p.parts) < maxOfASort:
		p.parts = append(p.parts, f)
	}
	parent := f.edit.Path[:len(f.edit.Path)-1].Field()
	if isAddition && len(p.siblings[parent]) < maxSiblings {
		p.parents = lists.With(p.parents, parent)
		p.siblings[parent] = append(p.siblings[parent], f)
	}
}

func (p *pairs) isSwitch(edit generate.Edit) bool {
	switch value := edit.Value.(type) {
	case bool:
		return value
	case string:
		return edit.Change == generate.Chooses || edit.Change == generate.Quotes || edit.Change == generate.Adds && p.schema.HasChoices(edit.Path)
	case int64:
		isSameField := func(f *feature) bool { return f.edit.Path.Field() == edit.Path.Field() }
		return value > 1 && !slices.ContainsFunc(p.switches, isSameField)
	}
	return false
}

// planned returns, once, the pairs that rules are most often about: a switch with another or with a part, and two fields of one object.
func (p *pairs) planned() (steps []*step) {
	if p.isPlanned {
		return nil
	}
	p.isPlanned = true
	plan := func(first, second *feature, cost int) {
		if s := p.stepOf(first, second); s != nil {
			s.cost = cost
			steps = append(steps, s)
		}
	}
	for _, first := range p.switches {
		for _, second := range slices.Concat(p.switches, p.parts) {
			plan(first, second, len(first.edit.Path)+len(second.edit.Path))
		}
	}
	for _, parent := range p.parents {
		for i, first := range p.siblings[parent] {
			for _, second := range p.siblings[parent][:i] {
				plan(first, second, min(len(first.edit.Path)+2, 6))
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b *step) int { return a.cost - b.cost })
	return steps[:min(len(steps), maxPlanned)]
}

// drawn returns a random pair of additions, or nil.
func (p *pairs) drawn(random *rand.Rand) *step {
	if len(p.added) < 2 {
		return nil
	}
	// The earlier ones are nearer the top, so they are drawn more often.
	draw := func() *feature { return p.added[random.IntN(random.IntN(len(p.added))+1)] }
	return p.stepOf(draw(), draw())
}

// stepOf returns nil for a pair that has been made, or is none.
func (p *pairs) stepOf(first, second *feature) *step {
	if !first.Accepted() {
		first, second = second, first
	}
	if !first.Accepted() || first.edit.Path.Touches(second.edit.Path) || p.made[[2]*feature{first, second}] {
		return nil
	}
	p.made[[2]*feature{first, second}], p.made[[2]*feature{second, first}] = true, true
	return &step{from: first.Trial, edit: second.edit, second: second}
}
