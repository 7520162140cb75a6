package compare

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/pkg/report"
)

// pair is what is known of both releases.
type pair struct {
	earlier, present traits
	rules            *rules
}

// sign is the same for all objects that show one difference.
type sign struct {
	change report.Change
	kind   schema.GroupKind
	// cause is a complaint without the values that it quotes, or a field.
	cause string
}

// finding is how the answers to one probe differ.
type finding struct {
	signs []sign
	// fields is set if both releases accept it. It has one item for each sign.
	fields []generate.Difference
}

// judge takes each release's answers to the same probe, of which there may be several. Each release must agree with itself.
func (p pair) judge(sent *probe, earlier, present []answer) (f finding) {
	was, now := earlier[0], present[0]
	if !agree(earlier) || !agree(present) {
		return f
	}
	add := func(change report.Change, causes ...string) {
		for _, cause := range causes {
			f.signs = append(f.signs, sign{change, sent.specimen.Kind.GroupKind(), cause})
		}
	}
	switch {
	case was.getsIn() && now.getsIn():
		f.fields = p.changedFields(sent, earlier, present)
		for _, field := range f.fields {
			add(report.MutatedDifferently, field.Path.Field())
		}
	case was.getsIn() && sent.isUpkeep:
		add(report.Stuck, p.rules.behind(sent, now)...)
	case was.getsIn():
		add(report.NewlyDenied, p.rules.behind(sent, now)...)
	case now.getsIn():
		add(report.NewlyAccepted, p.rules.behind(sent, was)...)
	}
	return f
}

func agree(answers []answer) bool {
	return !slices.ContainsFunc(answers, func(a answer) bool { return a.isSilent() || a.getsIn() != answers[0].getsIn() })
}

// changedFields leaves out the fields that only one schema has, and the values that vary or are a release's own.
func (p pair) changedFields(sent *probe, earlier, present []answer) []generate.Difference {
	lacksObject := func(a answer) bool { return a.stored == nil }
	if sent.Deletes || slices.ContainsFunc(slices.Concat(earlier, present), lacksObject) || bytes.Equal(earlier[0].stored, present[0].stored) {
		return nil
	}
	content := func(a answer) any { return generate.Content(a.object()) }
	was, now := commonPart(lists.Map(earlier, content)), commonPart(lists.Map(present, content))
	version := sent.Object.GroupVersionKind()
	return lists.Where(differ{p.sameButOwn}.between(nil, was, now), func(field generate.Difference) bool {
		return p.earlier.allows(version, field.Path) && p.present.allows(version, field.Path)
	})
}

func (t traits) allows(version schema.GroupVersionKind, path generate.Path) bool {
	kind := t.kind(version)
	return kind == nil || kind.Schema.Allows(path)
}

// meant lists the signs that a case of the user's expects: it holds for the present release, and not for the earlier one.
func (f finding) meant(stated *cases.Case, earlier, present answer) (signs []sign) {
	if stated == nil || stated.Judge(present.whole()) != nil || stated.Judge(earlier.whole()) == nil {
		return nil
	}
	expected := slices.Concat(stated.Keeps, stated.Removes)
	generate.Path{}.Walk(stated.Defaults, func(path generate.Path, value any) bool {
		_, isMap := value.(map[string]any)
		if !isMap && !isListOfObjects(value) {
			expected = append(expected, path)
		}
		return true
	})
	for i, shown := range f.signs {
		if f.fields == nil || slices.ContainsFunc(expected, f.fields[i].Path.Touches) {
			signs = append(signs, shown)
		}
		// Whoever means to deny an object knows that a stored one is denied too.
		if shown.change == report.NewlyDenied {
			signs = append(signs, sign{report.Stuck, shown.kind, shown.cause})
		}
	}
	return signs
}
