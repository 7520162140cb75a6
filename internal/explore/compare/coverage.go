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

	accepted map[string]bool
}

func (c *Coverage) count(p *probe, present answer) {
	if present.isSilent() {
		return
	}
	c.Requests++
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
