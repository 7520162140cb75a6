package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/hookproof/hookproof/internal/report/gate"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
	"github.com/hookproof/hookproof/internal/testing/testreports"
	"github.com/hookproof/hookproof/pkg/report"
)

// Each line would do harm in one of the formats if it were not kept as text.
const hostile = "</pre></title><script>document.title='run'</script><img src=//x.test/a>\n# ``` | a \\| [b](//x.test) @c \"' onfocus=d \x1b[31m"

// writeReports copies the released report, and with spoil has each fail with hostile text in every field.
func writeReports(t testing.TB, n int, spoil bool) (*gate.Decision, string) {
	t.Helper()
	r := testreports.Released(t)
	files := map[string]string{}
	for i := range n {
		r.Scenario = fmt.Sprint("scenario-", i)
		if spoil {
			chains := []report.Chain{{Service: hostile, Links: []report.Link{{Kind: "entry", Name: hostile, Detail: hostile, Problem: hostile}}}}
			r.Scenario, r.Notes, r.Tested.Images = r.Scenario+hostile, []string{hostile}, map[string]string{hostile: hostile}
			r.Checks[2] = report.Check{
				ID: "secret-valid", Status: report.Fail, Message: strings.Repeat(hostile, 20), Wanted: hostile, Found: hostile, Remedy: hostile, Evidence: []string{hostile}, Chains: chains,
				Timeline: &report.Timeline{Events: []report.Event{{Kind: "pod", Subject: hostile, Detail: hostile}}},
			}
			r.Checks[3].Status = hostile
			files[fmt.Sprint(i, "/diagnostics/secret-valid/logs/a.log")] = strings.Repeat("early\n", 2000) + "the last line " + hostile
		}
		text, _ := json.Marshal(r)
		files[fmt.Sprint(i, "/report.json")] = string(text)
	}
	dir := testfiles.Write(t, files)
	decision, err := gate.Decide(dir, gate.Terms{}, r.Started)
	if err != nil {
		t.Fatal(err)
	}
	return decision, dir
}

func TestHTMLKeepsTextAsTextAndNeedsNothingElse(t *testing.T) {
	decision, dir := writeReports(t, 2, true)
	var out bytes.Buffer
	if err := HTML(&out, decision, dir); err != nil {
		t.Fatal(err)
	}
	document, err := html.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	ids, targets := map[string]bool{}, map[string]bool{}
	for node := range document.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "style" {
			text.WriteString(node.Data)
		} else if node.Type == html.ElementNode && slices.Contains([]string{"script", "img", "link", "iframe"}, node.Data) {
			t.Errorf("the page has a %s", node.Data)
		}
		for _, attribute := range node.Attr {
			ids["#"+attribute.Val] = ids["#"+attribute.Val] || attribute.Key == "id"
			if attribute.Key == "href" || attribute.Key == "src" || strings.HasPrefix(attribute.Key, "on") {
				targets[attribute.Val] = true
			}
		}
	}
	for target := range targets {
		if _, err := os.Stat(filepath.Join(dir, target)); !ids[target] && (err != nil || !strings.HasPrefix(target, "./")) {
			t.Errorf("a link to %q", target)
		}
	}
	for _, want := range []string{"Refused: do not ship", "Wanted" + hostile, "the last line " + hostile, "✕ Broken" + hostile, "Where the time went", "rotation-no-gap: of "} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the page's text lacks %q", want)
		}
	}
}

func TestMarkdownKeepsTextInCodeSpansAndFits(t *testing.T) {
	decision, _ := writeReports(t, 1, true)
	spans := regexp.MustCompile("```` .*? ````")
	for _, text := range [][]byte{Summary(decision), Decision(decision)} {
		if outside := spans.ReplaceAll(text, nil); bytes.ContainsAny(outside, "<@[\x1b") || !bytes.Contains(text, []byte("<script>")) {
			t.Errorf("outside the spans:\n%s", outside)
		}
		for line := range bytes.Lines(text) {
			if bytes.HasPrefix(line, []byte("| image")) && bytes.Count(line, []byte("|"))-bytes.Count(line, []byte(`\|`)) != 4 {
				t.Errorf("a row with other columns: %s", line)
			}
		}
	}
	decision.Reasons = slices.Repeat(decision.Reasons, 1000)
	if text := Summary(decision); len(text) > 1<<20 || !bytes.HasPrefix(text, []byte("# Refused")) || !bytes.Contains(text, []byte("Cut off here")) {
		t.Errorf("got %d bytes", len(text))
	}
}

func BenchmarkGateAndReport(b *testing.B) {
	for _, n := range []int{10, 100} {
		_, dir := writeReports(b, n, false)
		for name, write := range map[string]func(*gate.Decision) error{
			"gate": func(d *gate.Decision) error {
				return errors.Join(json.NewEncoder(io.Discard).Encode(d), json.NewEncoder(io.Discard).Encode(Decision(d)))
			},
			"report": func(d *gate.Decision) error { Summary(d); return HTML(io.Discard, d, dir) },
		} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					decision, err := gate.Decide(dir, gate.Terms{}, time.Now())
					if err := cmp.Or(err, write(decision)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
