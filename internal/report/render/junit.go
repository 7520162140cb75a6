package render

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hookproof/hookproof/pkg/report"
)

type (
	junitSuites struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name      string      `xml:"name,attr"`
		Tests     int         `xml:"tests,attr"`
		Failures  int         `xml:"failures,attr"`
		Errors    int         `xml:"errors,attr"`
		Skipped   int         `xml:"skipped,attr"`
		Time      float64     `xml:"time,attr"`
		Timestamp string      `xml:"timestamp,attr"`
		Cases     []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Time    float64       `xml:"time,attr"`
		Failure *junitProblem `xml:"failure"`
		Error   *junitProblem `xml:"error"`
		Skipped *junitProblem `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit has one test case per check. CI systems show a skipped test as green, so a check that
// should have run and did not is an error.
func JUnit(r *report.Report) ([]byte, error) {
	// With the version, or a CI system would take a matrix's runs for one test. It has no dot, which would part a class's name.
	name := r.Scenario
	if server, err := version.ParseMajorMinor(r.Environment.Kubernetes); err == nil {
		name += fmt.Sprintf("-%d_%d", server.Major(), server.Minor())
	}
	suite := junitSuite{Name: name, Time: r.Seconds, Timestamp: r.Started.UTC().Format("2006-01-02T15:04:05")}
	results := r.Checks
	if r.Error != "" {
		results = append([]report.Check{{ID: "run", Status: report.Error, Message: r.Error}}, results...)
	}
	for _, check := range results {
		lines := append([]string{check.Message}, check.Evidence...)
		for _, quote := range check.Quotes {
			lines = append(append(lines, "from "+quote.From+":"), quote.Lines...)
		}
		for _, step := range check.Steps {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", step.ID, step.Status, step.Message))
		}
		test := junitCase{Name: check.ID, Class: "hookproof." + name, Time: check.Seconds, Output: strings.Join(lines, "\n")}
		problem := &junitProblem{Message: string(check.Status) + ": " + check.Message, Text: check.Remedy}
		switch {
		case check.Status == report.Pass:
		case check.Status == report.Fail:
			test.Failure = problem
			suite.Failures++
		case check.Filtered, check.Status == report.Skip, check.Status == report.Warn, check.Status == report.Waived:
			test.Skipped = problem
			suite.Skipped++
		default:
			test.Error = problem
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}
