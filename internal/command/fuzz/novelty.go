package fuzz

import (
	"hash/maphash"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/explore"
	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
)

// maxSigns bounds each table of what has been seen, for a handler whose every answer is new.
const maxSigns = 50_000

// allowance lets a key pass its first few times, and then ever more rarely.
type allowance[K comparable] map[K]uint

func (a allowance[K]) allows(key K) bool {
	const atFirst = 8
	if len(a) == maxSigns && a[key] == 0 {
		return false
	}
	a[key]++
	return a[key] <= atFirst || bits.OnesCount(a[key]) == 1
}

// signs is a set of texts, of which it keeps only hashes.
type signs map[uint64]bool

var hashSeed = maphash.MakeSeed()

// add returns those that are new.
func (s signs) add(texts ...string) (fresh []string) {
	for _, text := range texts {
		if hash := maphash.String(hashSeed, text); !s[hash] && len(s) < maxSigns {
			s[hash] = true
			fresh = append(fresh, text)
		}
	}
	return fresh
}

// novelty tells an answer that says something new.
type novelty struct {
	answers, suspicions, steps signs
	// byField thins out a handler that quotes a field's every value, and byCause a fault that many edits meet.
	byField, byCause allowance[uint64]
}

func newNovelty() *novelty {
	return &novelty{answers: signs{}, suspicions: signs{}, steps: signs{}, byField: allowance[uint64]{}, byCause: allowance[uint64]{}}
}

// newAnswers returns what no earlier answer has said. With no twin, a new mutation counts too.
func (n *novelty) newAnswers(trial *explore.Trial, withMutations bool) []string {
	fresh := n.answers.add(answersOf(trial, withMutations)...)
	if len(fresh) == 0 || !n.byField.allows(maphash.String(hashSeed, kindOf(trial)+trial.Edit.Path.Field())) {
		return nil
	}
	return fresh
}

// isNewSuspect reports whether the checks have yet to see a trial like this one.
func (n *novelty) isNewSuspect(trial *explore.Trial) bool {
	if len(n.suspicions.add(suspicionsOf(trial)...)) == 0 {
		return false
	}
	return trial.Accepted() || n.byCause.allows(maphash.String(hashSeed, trial.Cause()))
}

// isNewStep reports whether a trial is the first with its verdict to set its field, and so leads further into the schema.
func (n *novelty) isNewStep(trial *explore.Trial) bool {
	if trial.Edit.Change == generate.Removes || trial.Case.Base != nil {
		return false
	}
	step := kindOf(trial) + string(trial.Verdict) + trial.Edit.Path.Field()
	if trial.Edit.Change == generate.Chooses {
		step += generate.Brief(trial.Edit.Value)
	}
	return len(n.steps.add(step)) > 0
}

func kindOf(trial *explore.Trial) string {
	return trial.Case.Object.GetAPIVersion() + " " + trial.Case.Object.GetKind() + " "
}

// clauseEnd splits a list of complaints, since each mix of known ones is nothing new.
var clauseEnd = regexp.MustCompile(`[,;]\s+|\n`)

func clausesOf(prefix, message string) (clauses []string) {
	for _, clause := range clauseEnd.Split(cases.Outcome{Message: message}.Cause(), -1) {
		// The first of a list also has the words that open it.
		if _, listed, opens := strings.Cut(clause, " ["); opens {
			clause = listed
		}
		clauses = append(clauses, prefix+strings.Trim(clause, "[]* \t"))
	}
	return clauses
}

func answersOf(trial *explore.Trial, withMutations bool) (answers []string) {
	kind := kindOf(trial)
	switch {
	case trial.Broke():
		return []string{kind + string(trial.Case.Operation()) + trial.Cause()}
	case trial.Verdict == cases.Denied:
		answers = clausesOf(kind+trial.Webhook, trial.Message)
	case trial.Accepted():
		answers = []string{kind + string(trial.Case.Operation()) + strings.Join(trial.ChangedBy, " ")}
	default:
		return nil
	}
	for _, warning := range trial.Warnings {
		answers = append(answers, clausesOf(kind+"warning ", warning)...)
	}
	if withMutations {
		answers = append(answers, mutationsOf(trial)...)
	}
	return answers
}

// mayBeMutated is true for each answer of the API server, which does not tell.
func mayBeMutated(trial *explore.Trial) bool { return !trial.Direct || len(trial.ChangedBy) > 0 }

func mutationsOf(trial *explore.Trial) []string {
	if trial.Object == nil || !mayBeMutated(trial) {
		return nil
	}
	return fieldsOf(kindOf(trial)+"changed ", generate.Changes(trial.Case.Object.Object, trial.Object))
}

func fieldsOf(prefix string, differences []generate.Difference) []string {
	return lists.Map(differences, func(difference generate.Difference) string { return prefix + difference.Path.Field() })
}

// suspicionsOf lists what a check might object to. Whether it does is for the check to say.
func suspicionsOf(trial *explore.Trial) []string {
	request := kindOf(trial) + string(trial.Case.Operation())
	switch {
	case trial.Broke():
		// Two nil pointers have the same message.
		return []string{request + trial.Cause() + trial.Edit.Path.Field()}
	case trial.Case.Deletes && trial.Undecodable():
		return []string{request + trial.Cause()}
	case trial.Case.Base != nil:
		return nil
	case trial.Verdict == cases.Refused && (trial.Spoiled || !trial.Direct) && trial.Parent.Accepted():
		// A complaint of the edited field is the edit's own doing.
		isEdited := func(clause string) bool { return strings.Contains(clause, trial.Edit.Path.Field()) }
		return slices.DeleteFunc(clausesOf(request, trial.Message), isEdited)
	case trial.Object != nil:
		return append(mutationsOf(trial), fieldsOf(request+"altered ", generate.Altered(trial.Case.Object.Object, trial.Object))...)
	}
	return nil
}
