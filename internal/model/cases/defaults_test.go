package cases

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestDefaultsMatchPartOfAListsItem(t *testing.T) {
	const stored = "{containers: [{name: app, image: a, args: [x, z]}, {name: proxy, image: b}], tolerations: [{key: a, effect: NoSchedule}, {key: b}]}"
	for defaults, found := range map[string]string{
		"containers: [{name: proxy}]":                        "",
		"containers: [{name: proxy, image: b}, {name: app}]": "",
		"tolerations: [{key: b}]":                            "",
		"containers: [{name: app, args: [x, z]}]":            "",
		"containers: [{name: proxy, image: a}]":              "b",
		"containers: [{name: init}]":                         "proxy",
		"tolerations: [{key: b, effect: NoSchedule}]":        "key: b",
		"containers: [{name: app, args: [z, x]}]":            "[x, z]",
	} {
		c := Case{Object: &unstructured.Unstructured{}}
		var outcome Outcome
		if err := errors.Join(yaml.Unmarshal([]byte(defaults), &c.Defaults), yaml.Unmarshal([]byte(stored), &outcome.Object)); err != nil {
			t.Fatal(err)
		}
		err := c.JudgeDefaults(outcome)
		_, got, _ := strings.Cut(fmt.Sprint(err), "; found")
		if (err == nil) != (found == "") || !strings.Contains(got, found) || strings.Contains(got, "map[") {
			t.Errorf("%s: got %v", defaults, err)
		}
	}
}
