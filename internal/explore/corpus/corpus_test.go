package corpus

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/model/cases"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

var accepted = cases.Outcome{Verdict: cases.Accepted}

func widget(value any) *cases.Case {
	return (&cases.Case{}).With(map[string]any{"apiVersion": "a.test/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"}, "spec": map[string]any{"value": value}})
}

func save(t *testing.T, c *Corpus, dir string, redactor *redact.Redactor) map[string]string {
	t.Helper()
	if err := c.Save(dir, redactor); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()] = string(text)
	}
	return files
}

func load(t *testing.T, dir string) *Corpus {
	t.Helper()
	c, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func keys(c *Corpus) (all []string) {
	for _, one := range c.Cases() {
		all = append(all, one.Key())
	}
	slices.Sort(all)
	return all
}

func TestRequestsComeBackWhole(t *testing.T) {
	c, dir := &Corpus{}, t.TempDir()
	for _, value := range []any{int64(1) << 62, 1.5, "on", "010", "", "a\nb ", "ü\u2028", "<<", map[string]any{}, []any{}, false} {
		c.Add(widget(value), accepted)
	}
	deletion := widget("a").Update(widget("a").Object.Object)
	deletion.Deletes = true
	c.Add(deletion, accepted)
	c.Add(widget("a").Update(widget("b").Object.Object), accepted)
	save(t, c, dir, &redact.Redactor{})
	if got := keys(load(t, dir)); len(got) != 13 || !slices.Equal(got, keys(c)) {
		t.Errorf("saved %v, and loaded %v", keys(c), got)
	}
}

func TestFileChangesOnlyWithItsAnswer(t *testing.T) {
	denial := func(message string) cases.Outcome { return cases.Outcome{Verdict: cases.Denied, Message: message} }
	c, dir := &Corpus{}, t.TempDir()
	c.Add(widget("a"), denial(`"w-1" is too large`))
	first := save(t, c, dir, &redact.Redactor{})

	c = load(t, dir)
	c.Entries[0].Answered(denial(`"w-2" is too large`))
	if c.Add(widget("a"), accepted) || !maps.Equal(first, save(t, c, dir, &redact.Redactor{})) {
		t.Error("the same request with the same cause changed the folder")
	}
	c.Entries[0].Answered(accepted)
	for name, text := range save(t, c, dir, &redact.Redactor{}) {
		if first[name] == "" || !strings.Contains(text, "verdict: accepted") {
			t.Errorf("%s has\n%s", name, text)
		}
	}
}

func TestNoSecretIsSaved(t *testing.T) {
	const secret = "hunter2-Zq8x41Lm"
	c, redactor := &Corpus{}, &redact.Redactor{}
	redactor.Learn([]byte(secret))
	c.Add(widget(secret).Update(widget(secret+"!").Object.Object), cases.Outcome{Verdict: cases.Denied, Message: "not " + secret, Warnings: []string{secret}})
	files := save(t, c, t.TempDir(), redactor)
	if all := strings.Join(slices.Collect(maps.Values(files)), ""); len(files) != 1 || strings.Contains(all, secret) {
		t.Errorf("the folder has %v", files)
	}
}

func TestLimits(t *testing.T) {
	c := &Corpus{}
	if c.Add(widget(strings.Repeat("a", MaxSize)), accepted) {
		t.Error("it took an object that is too large")
	}
	for i := range MaxEntries + 5 {
		c.Add(widget(int64(i)), accepted)
	}
	if len(c.Entries) != MaxEntries {
		t.Errorf("it has %d entries", len(c.Entries))
	}
}

func TestFilesAsUsersLeaveThem(t *testing.T) {
	const entry = header + "object: {apiVersion: a.test/v1, kind: Widget}\n"
	for text, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(entry, "\n", "\r\n"): "",
		"apiVersion: v1\nkind: Pod\n":                      "no CorpusEntry",
		"":                                                 "no CorpusEntry",
		header:                                             "neither object nor oldObject",
		header + "object: {apiVersion: v1, kind: ../a}": "needs apiVersion and kind",
		entry + "<<<<<<< HEAD\n=======\n":               "line",
		entry + strings.Repeat("#", maxFileSize):        "larger than",
	} {
		c, err := Load(testfiles.Write(t, map[string]string{"one.yaml": text, "README.md": "ours", ".hidden.yaml": "{"}))
		switch {
		case want == "" && (err != nil || len(c.Entries) != 1):
			t.Errorf("%q: %v", text, err)
		case want != "" && (err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "one.yaml")):
			t.Errorf("%.80q: wanted %q, and got %v", text, want, err)
		}
	}
}
