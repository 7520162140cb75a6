package compare

import (
	"maps"
	"slices"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// Coverage says what a comparison rests on.
type Coverage struct {
	// Requests counts those that both releases answered.
	Requests int
	// Kinds are those of which some release accepted an object. The two may differ in any way on those in NotCompared.
	Kinds, NotCompared []string
	// OnlyEarlier and OnlyPresent are the kinds, versions and fields that one release alone has.
	OnlyEarlier, OnlyPresent []string
	// IsCutShort is set if a handler hung or went down, so that some requests were not sent.
	IsCutShort bool
	// IsOutOfTime is set if a handler was too slow for all of its variations, so that fewer objects were compared.
	IsOutOfTime bool

	accepted map[string]bool
	// unjudged counts the objects that the earlier release accepted, and on which the present one fails open.
	unjudged int
	// lacking names a kind without which the comparison says nothing of the handlers, or none.
	lacking string
}

func (c *Coverage) count(p *probe, present answer) {
	if present.isSilent() {
		return
	}
	c.Requests++
	if p.earlier.accepted() && present.Hidden {
		c.unjudged++
	}
	if c.accepted == nil {
		c.accepted = map[string]bool{}
	}
	if p.earlier.accepted() || present.accepted() {
		c.accepted[p.specimen.Kind.String()] = true
	}
}

func (c *Coverage) describeKinds(both pair) {
	c.Kinds = slices.Sorted(maps.Keys(c.accepted))
	for _, kind := range slices.Concat(both.earlier.kinds, both.present.kinds) {
		if !c.accepted[kind.String()] && both.earlier.serves(kind) && both.present.serves(kind) {
			c.NotCompared = lists.With(c.NotCompared, kind.String())
		}
	}
	c.OnlyEarlier, c.OnlyPresent = onlyIn(both.earlier, both.present), onlyIn(both.present, both.earlier)
	c.lacking = c.findLacking(both)
}

// findLacking forgives a built-in kind while another kind was compared, since many a handler acts only on its own controller's pods.
func (c *Coverage) findLacking(both pair) string {
	watched := slices.Concat(both.earlier.watched, both.present.watched)
	compared := lists.Where(watched, func(kind *explore.Kind) bool { return c.accepted[kind.String()] })
	for _, kind := range watched {
		hasOtherVersion := slices.ContainsFunc(compared, func(other *explore.Kind) bool { return other.GroupKind() == kind.GroupKind() })
		if slices.Contains(c.NotCompared, kind.String()) && !hasOtherVersion && (kind.Custom || len(compared) == 0) {
			return kind.Kind
		}
	}
	return ""
}

func onlyIn(one, other traits) (names []string) {
	for _, kind := range one.kinds {
		if !other.serves(kind) {
			names = append(names, kind.String())
		} else if kind.Custom {
			names = append(names, fieldsOnlyIn(kind, other.kind(kind.GroupVersionKind))...)
		}
	}
	return names
}

// fieldsOnlyIn does not name what lies below a field that it has named.
func fieldsOnlyIn(kind, other *explore.Kind) (names []string) {
	var named generate.Path
	for _, field := range kind.Schema.Fields() {
		if other.Schema.Allows(field) || named != nil && field.Within(named) {
			continue
		}
		named = field
		names = append(names, kind.String()+": "+field.Field())
	}
	return names
}
