// Package corpus holds objects with their answers as a value, which can be saved, loaded and sent again.
package corpus

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/generate"
	"github.com/hookproof/hookproof/internal/model/redact"
)

// The limits: the number of entries, and the bytes of one entry's objects as JSON.
const (
	MaxEntries = 1000
	MaxSize    = 16 << 10
)

// Corpus is a set of entries. The zero value is empty.
type Corpus struct {
	// Entries are in the order in which they were loaded and added.
	Entries []*Entry
	keys    map[string]bool
}

// Entry is one request. As in a review, a creation has only Object, and a deletion only OldObject.
type Entry struct {
	OldObject map[string]any `json:"oldObject,omitempty"`
	Object    map[string]any `json:"object,omitempty"`
	// Answer is the last one. It is a record, and no expectation.
	Answer Answer `json:"answer"`

	// file is where it was loaded from or saved to, and isSaved whether that file is up to date.
	file    string
	isSaved bool
}

// Answer is what became of an entry.
type Answer struct {
	Verdict  cases.Verdict `json:"verdict"`
	Webhook  string        `json:"webhook,omitempty"`
	Message  string        `json:"message,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
	// ChangedBy are the mutating entries that changed the object.
	ChangedBy []string `json:"changedBy,omitempty"`
}

// Add reports whether the case is new, and within the limits.
func (c *Corpus) Add(sent *cases.Case, outcome cases.Outcome) bool {
	entry := &Entry{}
	if !sent.Deletes {
		entry.Object = sent.Object.Object
	}
	if sent.Base != nil {
		entry.OldObject = sent.Base.Object.Object
	}
	entry.Answered(outcome)
	return !c.IsFull() && len(entry.content()) <= MaxSize && c.add(entry)
}

func (c *Corpus) add(entry *Entry) bool {
	key := entry.key()
	if c.keys[key] {
		return false
	}
	if c.keys == nil {
		c.keys = map[string]bool{}
	}
	c.keys[key] = true
	c.Entries = append(c.Entries, entry)
	return true
}

// IsFull reports whether it takes no more.
func (c *Corpus) IsFull() bool { return len(c.Entries) >= MaxEntries }

// Cases lists the entries as cases, in no namespace yet.
func (c *Corpus) Cases() []*cases.Case { return lists.Map(c.Entries, (*Entry).Case) }

// Case is the entry as a case, in no namespace yet.
func (e *Entry) Case() *cases.Case {
	origin := &cases.Case{Position: e.file}
	if e.OldObject == nil {
		return origin.With(e.Object)
	}
	if e.Object != nil {
		return origin.With(e.OldObject).Update(e.Object)
	}
	deletion := origin.With(e.OldObject).Update(e.OldObject)
	deletion.Deletes = true
	return deletion
}

// Answered records an outcome, unless it differs from the last only in the values that it quotes. So a file changes only with its answer.
func (e *Entry) Answered(outcome cases.Outcome) {
	const maxMessage = 2000
	outcome.Message = fmt.Sprintf("%.*s", maxMessage, outcome.Message)
	last := cases.Outcome{Verdict: e.Answer.Verdict, Webhook: e.Answer.Webhook, Message: e.Answer.Message}
	if !outcome.Direct {
		outcome.ChangedBy = e.Answer.ChangedBy // the API server does not tell
	}
	if last.Cause() == outcome.Cause() && len(e.Answer.Warnings) == len(outcome.Warnings) && slices.Equal(e.Answer.ChangedBy, outcome.ChangedBy) {
		return
	}
	e.Answer = Answer{outcome.Verdict, outcome.Webhook, outcome.Message, outcome.Warnings, outcome.ChangedBy}
	e.isSaved = false
}

func (e *Entry) content() []byte {
	content, _ := json.Marshal([]any{e.OldObject, e.Object}) // it came from JSON
	return content
}

// key depends on nothing but the request.
func (e *Entry) key() string {
	c := e.Case()
	operation := map[admissionv1.OperationType]string{admissionv1.Create: "create", admissionv1.Update: "update", admissionv1.Delete: "delete"}[c.Operation()]
	return fmt.Sprintf("%s-%s-%.6x", strings.ToLower(c.Object.GetKind()), operation, sha256.Sum256(e.content()))
}

// withoutSecrets has stand-ins in the objects, so that they can still be sent.
func (e *Entry) withoutSecrets(redactor *redact.Redactor, standIns redact.StandIns) *Entry {
	clean := func(object map[string]any) map[string]any {
		if object == nil {
			return nil
		}
		named := unstructured.Unstructured{Object: object}
		return generate.Path{"kind"}.With(generate.Path{"apiVersion"}.With(standIns.Object(object), named.GetAPIVersion()), named.GetKind())
	}
	answer := e.Answer
	answer.Message, answer.Warnings = redactor.Message(answer.Message), lists.Map(answer.Warnings, redactor.Message)
	return &Entry{OldObject: clean(e.OldObject), Object: clean(e.Object), Answer: answer}
}
