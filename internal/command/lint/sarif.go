package lint

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/pkg/report"
)

type object = map[string]any

// SARIF is the result in version 2.1.0 of that format. What is waived or was not seen is among the tool's
// notifications, since GitHub opens an alert even for a result that is marked as suppressed.
func (r Result) SARIF(version string) any {
	var ids []string
	described, results, notifications := []object{}, []object{}, []object{}
	notify := func(finding Finding) {
		notifications = append(notifications, object{"level": "note", "descriptor": object{"id": finding.Check}, "message": finding.sarifMessage(), "locations": finding.sarifLocations()})
	}
	for _, finding := range r.Findings {
		if finding.Waiver != nil {
			finding.Remedy = "Waived: " + finding.Waiver.Reason
			notify(finding)
			continue
		}
		if !slices.Contains(ids, finding.Check) {
			c := checkOf(finding.Check)
			ids = append(ids, c.ID)
			described = append(described, object{"id": c.ID, "shortDescription": text(c.Holds), "fullDescription": text(c.Why), "help": text(c.Remedy)})
		}
		result := object{
			"ruleId": finding.Check, "ruleIndex": slices.Index(ids, finding.Check), "level": "warning",
			"message": finding.sarifMessage(), "locations": finding.sarifLocations(),
		}
		if finding.Status == report.Fail {
			result["level"] = "error"
		}
		results = append(results, result)
	}
	for _, open := range r.Unseen {
		notify(open)
	}
	for _, p := range r.Packages {
		notifications = append(notifications, p.Varied.sarifNotifications()...)
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "hookproof", "version": version, "rules": described}},
			"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notifications}},
			"results":     results,
		}},
	}
}

func text(plain string) object { return object{"text": plain} }

// In a message, square brackets would make a link.
var asText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func (f Finding) sarifMessage() object {
	message := strings.TrimPrefix(f.Object+": ", ": ") + f.Message + ". " + f.Remedy
	if f.Set != nil {
		message = strings.TrimSpace(message) + " It shows " + f.ways() + "."
	}
	return text(asText.Replace(strings.TrimSpace(message)))
}

// sarifNotifications name the idle values, which are no findings, and say how much was tried.
func (v *Varied) sarifNotifications() (notifications []object) {
	if v == nil {
		return nil
	}
	for _, idle := range v.Idle {
		notifications = append(notifications, object{"level": "note", "message": text(asText.Replace(idle.message())), "locations": Finding{File: idle.File}.sarifLocations()})
	}
	return append(notifications, object{"level": "note", "message": text(v.summary())})
}

// sarifLocations always has a line, since GitHub shows no result without one.
func (f Finding) sarifLocations() []object {
	address := url.URL{Path: filepath.ToSlash(f.File)}
	if filepath.IsAbs(f.File) {
		address.Scheme = "file"
	}
	return []object{{"physicalLocation": object{"artifactLocation": object{"uri": address.String()}, "region": object{"startLine": max(f.Line, 1)}}}}
}
