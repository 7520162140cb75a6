package preflight

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/observe/inventory"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

const (
	// maxRequired and maxSwitches bound the renders. Each pair of switches may be tried.
	maxRequired = 20
	maxSwitches = 10
	anyValue    = "VALUE"
)

// trial is a chart's render with further values.
type trial struct {
	// set has those values, as for `helm --set`, and a stand-in for each of required.
	set, required []string
	shipped       []*unstructured.Unstructured
	err           error
}

// try renders a copy of the chart. It gives a stand-in to each value that the chart requires.
func (f *flight) try(set ...string) trial {
	t := trial{set: slices.Clone(set)}
	for {
		chart := helm.With(f.Path, t.set...)
		t.shipped, t.err = chart.Objects()
		if t.err == nil {
			return t
		}
		name := helm.Required(chart, t.err)
		if name == "" || slices.Contains(t.required, name) || len(t.required) == maxRequired {
			return t
		}
		t.required = append(t.required, name)
		t.set = append(t.set, name+"=standin0") // which is also a name, and base64
	}
}

// settleValues supplies the CA, which may be a required value, and finds the other required ones.
func (f *flight) settleValues(ctx context.Context) error {
	if !f.isChart() {
		return nil
	}
	if f.mayNeedCA() {
		if err := f.supplyCA(ctx); err != nil {
			return err
		}
	}
	if _, err := f.Path.Objects(); err == nil {
		return nil
	}
	required := f.try().required
	if len(required) > 0 {
		set := lists.Map(required, func(name string) string { return name + "=" + anyValue })
		problem := fmt.Sprintf("the chart does not render without %s; add to the scenario, with values of your own:", strings.Join(required, " and "))
		f.lack(problem, setLines(set), "install", "helm")
	}
	return nil
}

// findRefusal is for a chart that turns its values down, in words of its own or by its schema.
func (f *flight) findRefusal(failure error) {
	if helm.RefusesValues(f.Path, failure) {
		problem := fmt.Sprintf("the chart refuses the scenario's values: %s\ngive it what it asks for:", strings.TrimSpace(failure.Error()))
		f.lack(problem, setLines([]string{"NAME=" + anyValue}), "install", "helm")
	}
}

// findWebhookOff is for a chart that has webhooks only with other values. One that has none with any is at fault itself.
func (f *flight) findWebhookOff(ctx context.Context, inv *inventory.Inventory) {
	if !f.isChart() || !f.Scenario.Webhooks || len(inv.WithPolicies()) > 0 || inv.MayRegister() {
		return
	}
	set := f.findSwitches(ctx, func(with *inventory.Inventory) bool { return len(with.Entries) > 0 || with.MayRegister() })
	if set != nil {
		f.lack("with these values the chart has no webhook; say `webhooks: false`, or turn it on:", setLines(set), "install", "helm")
	}
}

var (
	aboutWebhooks = regexp.MustCompile(`(?i)webhook|admission|validat|mutat|inject|conver|cert|tls`)
	turnsOff      = regexp.MustCompile(`(?i)(^|\.)(disable|skip)[^.]*$|disabled?$`)
)

// findSwitches returns few values with which the chart's render is as wanted, or nil.
func (f *flight) findSwitches(ctx context.Context, isWanted func(*inventory.Inventory) bool) []string {
	var switches []string
	for _, value := range helm.Values(f.Path) {
		isOn, isSwitch := value.Value.(bool)
		if isSwitch && isOn == turnsOff.MatchString(value.Name) && aboutWebhooks.MatchString(value.Name) {
			switches = append(switches, value.Name+"="+strconv.FormatBool(!isOn))
		}
	}
	// A feature's own switch is nearer the top than its details.
	slices.SortStableFunc(switches, func(a, b string) int { return strings.Count(a, ".") - strings.Count(b, ".") })
	switches = switches[:min(len(switches), maxSwitches)]
	works := func(set []string) bool {
		if ctx.Err() != nil {
			return false
		}
		t := f.try(set...)
		inv, err := f.read(t.shipped)
		return t.err == nil && err == nil && isWanted(inv)
	}
	if len(switches) > 0 && works(switches) {
		return fewest(switches, works)
	}
	// Some switches exclude each other.
	for i, last := range switches {
		if works([]string{last}) {
			return []string{last}
		}
		for _, first := range switches[:i] {
			if works([]string{first, last}) {
				return []string{first, last}
			}
		}
	}
	return nil
}

// fewest drops each switch that the rest work without.
func fewest(switches []string, works func([]string) bool) []string {
	for i := len(switches) - 1; i >= 0; i-- {
		if rest := slices.Delete(slices.Clone(switches), i, i+1); works(rest) {
			switches = rest
		}
	}
	return switches
}

func setLines(set []string) string {
	lines := "install:\n  helm:\n    set:"
	for _, item := range set {
		lines += "\n      - " + strconv.Quote(item)
	}
	return lines
}
