package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/pkg/report"
)

func TestPathsAgreeOnSchemas(t *testing.T) {
	digests := func(digest string) map[string]map[string]string {
		return map[string]map[string]string{"widgets.example.com": {"v1": digest}}
	}
	for name, test := range map[string]struct {
		change  func(*report.Report)
		want    report.Status
		isOlder bool
	}{
		"the same":        {change: func(*report.Report) {}, want: report.Pass},
		"another schema":  {change: func(r *report.Report) { r.Schemas = digests("other") }, want: report.Fail},
		"no CRD":          {change: func(r *report.Report) { clear(r.Schemas) }, want: report.Pass},
		"no webhook":      {change: func(r *report.Report) { r.Webhooks = nil }, want: report.Fail},
		"an older report": {change: func(r *report.Report) { r.Schemas = nil }, want: report.Pass, isOlder: true},
	} {
		e := newEvidence(t)
		for _, r := range e.reports {
			r.Schemas = digests("usual")
		}
		test.change(e.reports["olm-1.34"])
		d := e.decide(t)
		saysOlder := slices.ContainsFunc(d.Caveats, func(caveat Reason) bool { return strings.Contains(caveat.Message, "schemas") })
		if d.PathsAgree != test.want || d.Passed != (test.want == report.Pass) || saysOlder != test.isOlder {
			t.Errorf("%s: got %s, %+v and %+v", name, d.PathsAgree, d.Reasons, d.Caveats)
		}
	}
}
