package helm

import (
	"regexp"

	"github.com/hookproof/hookproof/internal/model/redact"
)

// aboutValues matches the errors of reading values and of rendering with them, as opposed to a cluster's answers.
var aboutValues = regexp.MustCompile(`values don't meet|template: |templates/|execution error|executing "|type mismatch on|yaml: |YAML|Object '\w+' is missing`)

// rewordings are for the errors that quote a value, which may be too short to be told by itself.
var rewordings = []redact.Rewording{
	{Pattern: regexp.MustCompile(`(at '[^']*': )'.*' (does not match pattern)`), With: "${1}the value $2"},
	{Pattern: regexp.MustCompile(`(at '[^']*': ).* (is not valid [\w-]+).*`), With: "${1}the value $2"},
	{Pattern: regexp.MustCompile(`(type mismatch on [^:]+): .*`), With: "$1: its values must be a table"},
	{Pattern: regexp.MustCompile(`(range can't iterate over) .*`), With: "$1 this value"},
}

// withoutValues returns an error that quotes none of the values that the user gave, whatever their names.
func withoutValues(err error, sources ...*source) error {
	if err == nil || !aboutValues.MatchString(err.Error()) {
		return err
	}
	var redactor redact.Redactor
	for _, from := range sources {
		if from == nil {
			continue
		}
		redactor.Learn(from.secrets...)
		redactor.LearnSettings(from.given)
		if from.chart != nil {
			redactor.LearnNames(from.chart.Name())
		}
	}
	return redactor.Error(err, rewordings...)
}
