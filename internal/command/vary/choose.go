// Package vary chooses the values of a chart that bear on its webhooks, and renders the chart with each of them changed.
package vary

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/operator/install/helm"
)

// Kind says what a value is for.
type Kind int

// A Name may be that of a namespace. A List may also be a table of labels, annotations or variables.
const (
	Switch Kind = iota
	Mode
	Name
	Port
	Replicas
	List
)

// Change is another setting of one value.
type Change struct {
	Kind Kind
	// Value is its name for `helm --set`.
	Value string
	// Set has its assignment, and those of the values that a user must change with it. No text of the user's is among them.
	Set []string
	// IsGuess is set if the chart may want the value in another shape.
	IsGuess bool
}

var (
	aboutWebhooks     = regexp.MustCompile(`(?i)webhook|admission|validating|mutat|injector|conversion`)
	aboutCertificates = regexp.MustCompile(`(?i)cert|tls|self-?signed|\bpki\b`)
	// unrelated are parts of a chart that no webhook depends on, or that the user replaces with objects which no render shows.
	unrelated = regexp.MustCompile(`(?i)securityContext|probe|resources\.|(^|\.)(image|tests?|ingress|rbac|crds?)\.|affinity|Selectors?\.|` +
		`metric|monitor|prometheus|grafana|profiling|logging|issuer|serviceAccount.*\.(create|enabled?|automount\w*)$|ClassName$`)
	aboutPods     = regexp.MustCompile(`(?i)hostNetwork$|(networkPolicy|podDisruptionBudget|pdb)\.(enabled?|create)$`)
	onHost        = regexp.MustCompile(`(?i)hostNetwork$`)
	aboutRollouts = regexp.MustCompile(`(?i)(^|\.)(update|upgrade|deployment|rollout)?strategy`)
	aboutBudgets  = regexp.MustCompile(`(?i)podDisruptionBudget|pdb`)
	isSwitchKey   = regexp.MustCompile(`^(enabled?|disabled?|create)$|^(enable|disable|use)[A-Z]`)
	isNameKey     = regexp.MustCompile(`(?i)(name|namespace|override|prefix|suffix)$|^existing\w*secret$`)
	// wiringName matches a name that reaches the webhook's objects, though it does not say so.
	wiringName = regexp.MustCompile(`(?i)name(space)?Override$|^((global|common)\.)?\w*namespace$|(service|serviceAccount)\.?(name|suffix)$|^secretName$`)
	isPortKey  = regexp.MustCompile(`^port$|Port$`)
	// plainName needs no escaping for `helm --set`.
	plainName = regexp.MustCompile(`^\w[\w.-]*$`)
)

// chooser has a chart's values, as they are before any change.
type chooser struct {
	values []helm.Value
	byName map[string]any
	// choices are the words that a value may be.
	choices map[string][]string
}

// Choose lists the changes to try, with those of values that name webhooks or certificates first.
func Choose(values []helm.Value, choices map[string][]string) (changes []Change) {
	c := chooser{values: values, choices: choices, byName: map[string]any{}}
	for _, value := range values {
		c.byName[value.Name] = value.Value
	}
	isChosen := map[string]bool{}
	for _, value := range values {
		if !plainName.MatchString(value.Name) || unrelated.MatchString(value.Name) || c.isInPartThatIsOff(value.Name) {
			continue
		}
		for _, change := range c.changesOf(value) {
			// Values that change together give the same change.
			if id := fmt.Sprint(slices.Sorted(slices.Values(change.Set))); !isChosen[id] {
				isChosen[id] = true
				changes = append(changes, change)
			}
		}
	}
	isOwn := func(change Change) bool { return namesWebhooks(change.Value) }
	return append(lists.Where(changes, isOwn), slices.DeleteFunc(changes, isOwn)...)
}

func namesWebhooks(name string) bool {
	return aboutWebhooks.MatchString(name) || aboutCertificates.MatchString(name)
}

// split gives the table that holds a value, with its dot, and the value's key.
func split(name string) (table, key string) {
	at := strings.LastIndex(name, ".") + 1
	return name[:at], name[at:]
}

// isInPartThatIsOff holds for the settings of an optional part that has nothing to do with webhooks.
func (c chooser) isInPartThatIsOff(name string) bool {
	for table, _ := split(name); table != ""; table, _ = split(strings.TrimSuffix(table, ".")) {
		for _, key := range []string{"enabled", "enable"} {
			gate := table + key
			if c.byName[gate] == false && !namesWebhooks(gate) && !aboutPods.MatchString(gate) {
				return true
			}
		}
	}
	return false
}

func (c chooser) changesOf(value helm.Value) []Change {
	name := value.Name
	_, key := split(name)
	isOn, isBool := value.Value.(bool)
	text, isText := value.Value.(string)
	number, isNumber := numberOf(value.Value)
	isUnset := value.Value == nil
	isBlank := isUnset || isText && text == ""
	switch {
	case isBool, isUnset && isSwitchKey.MatchString(key):
		return c.flip(name, isOn)
	case isPortKey.MatchString(key) && !strings.EqualFold(key, "nodePort") && (isNumber || isBlank):
		return c.movePort(name, number)
	case key == "ports":
		return c.movePorts(value)
	case (key == "replicas" || key == "replicaCount") && isNumber:
		return []Change{{Kind: Replicas, Value: name, Set: []string{fmt.Sprintf("%s=%d", name, number+1)}}}
	case isNameKey.MatchString(key) && (isText || isUnset):
		return c.rename(name, text)
	case isText && c.isMode(name, text):
		return c.otherModes(name, text)
	}
	return c.addItem(value)
}

func numberOf(value any) (number int, isNumber bool) {
	number, err := strconv.Atoi(fmt.Sprint(value))
	return number, err == nil
}

func (c chooser) flip(name string, isOn bool) []Change {
	if !namesWebhooks(name) && !aboutPods.MatchString(name) {
		return nil
	}
	// Whoever puts a pod on the host's network sets its rollout to suit, if the chart lets them.
	if onHost.MatchString(name) && slices.ContainsFunc(c.values, func(value helm.Value) bool { return aboutRollouts.MatchString(value.Name) }) {
		return nil
	}
	change := Change{Kind: Switch, Value: name, Set: []string{name + "=" + strconv.FormatBool(!isOn)}}
	if aboutBudgets.MatchString(name) && !isOn {
		// A budget is meant for more than one pod.
		change.Set = append(change.Set, c.secondReplica(name)...)
	}
	return []Change{change}
}

// secondReplica raises the counts of 1 that are nearest to a value.
func (c chooser) secondReplica(name string) (set []string) {
	for table, _ := split(name); ; table, _ = split(strings.TrimSuffix(table, ".")) {
		isFound := false
		for _, value := range c.values {
			_, key := split(value.Name)
			count, isNumber := numberOf(value.Value)
			if !isNumber || !strings.HasPrefix(value.Name, table) || key != "replicas" && key != "replicaCount" {
				continue
			}
			isFound = true
			if count == 1 {
				set = append(set, value.Name+"=2")
			}
		}
		if isFound || table == "" {
			return set
		}
	}
}

// otherPort is far from the usual ones, and differs for different ports.
func otherPort(port int) int { return 20000 + port%10000 }

// movePort moves every value that has the same port, since a chart may leave it to the user to keep them equal.
func (c chooser) movePort(name string, port int) []Change {
	if !aboutWebhooks.MatchString(name) && port != 443 && port != 8443 && port != 9443 || c.isInText(port) {
		return nil
	}
	change := Change{Kind: Port, Value: name}
	for _, value := range c.values {
		_, key := split(value.Name)
		other, _ := numberOf(value.Value)
		if value.Name == name || port != 0 && other == port && isPortKey.MatchString(key) && plainName.MatchString(value.Name) {
			change.Set = append(change.Set, fmt.Sprintf("%s=%d", value.Name, otherPort(port)))
		}
	}
	// A targetPort by itself only says where the user has moved the server, by means that we do not know.
	if _, key := split(name); key == "targetPort" && len(change.Set) == 1 {
		return nil
	}
	return []Change{change}
}

// isInText reports whether a port is also in a value such as a configuration file or a flag, which the user would edit too.
func (c chooser) isInText(port int) bool {
	asWord := regexp.MustCompile(fmt.Sprintf(`[:= ]%d\b`, port))
	return port != 0 && slices.ContainsFunc(c.values, func(value helm.Value) bool {
		items, _ := value.Value.([]any)
		return slices.ContainsFunc(append(slices.Clone(items), value.Value), func(item any) bool {
			text, _ := item.(string)
			return asWord.MatchString(text)
		})
	})
}

// movePorts is for the list of a webhook's Service. An item that is set replaces the whole list, so it is spelt out.
func (c chooser) movePorts(value helm.Value) []Change {
	items, _ := value.Value.([]any)
	if len(items) != 1 || !aboutWebhooks.MatchString(value.Name) {
		return nil
	}
	item, _ := items[0].(map[string]any)
	port, isNumber := numberOf(item["port"])
	if !isNumber || item["targetPort"] == nil {
		return nil
	}
	change := Change{Kind: Port, Value: value.Name, Set: []string{fmt.Sprintf("%s[0].port=%d", value.Name, otherPort(port))}}
	for _, key := range []string{"name", "protocol", "targetPort"} {
		if kept := fmt.Sprint(item[key]); item[key] != nil && plainName.MatchString(kept) {
			change.Set = append(change.Set, fmt.Sprintf("%s[0].%s=%s", value.Name, key, kept))
		}
	}
	return []Change{change}
}

// rename gives the new name to every value that has the same one.
func (c chooser) rename(name, present string) []Change {
	if !namesWebhooks(name) && !wiringName.MatchString(name) {
		return nil
	}
	namesakes := []string{name}
	for _, value := range c.values {
		_, key := split(value.Name)
		if present != "" && value.Value == present && isNameKey.MatchString(key) && plainName.MatchString(value.Name) {
			namesakes = lists.With(namesakes, value.Name)
		}
	}
	other := otherName(slices.Min(namesakes))
	return []Change{{Kind: Name, Value: name, Set: lists.Map(namesakes, func(each string) string { return each + "=" + other })}}
}

var fillers = strings.NewReplacer("override", "", "existing", "", "secretname", "", "secret", "", "_", "")

// otherName makes a name from a value's key. A Secret's says that it holds a certificate, as a user's would.
func otherName(value string) string {
	_, key := split(value)
	word := fillers.Replace(strings.ToLower(key))
	switch {
	case !aboutSecrets.MatchString(value):
		return "my-" + cmp.Or(word, "name")
	case word == "" || word == "name":
		return "my-tls"
	}
	return "my-" + word + "-tls"
}

func (c chooser) isMode(name, present string) bool {
	_, key := split(name)
	isServiceType := strings.HasSuffix(strings.ToLower(name), "service.type") || key == "serviceType"
	words := append([]string{present}, c.choices[name]...)
	return !isServiceType && (namesWebhooks(name) || len(words) > 1 && slices.ContainsFunc(words, aboutCertificates.MatchString))
}

func (c chooser) otherModes(name, present string) (changes []Change) {
	words := slices.Clone(c.choices[name])
	if present == "Fail" || present == "Ignore" {
		words = lists.With(words, "Fail", "Ignore")
	}
	if slices.Contains(words, "true") {
		words = lists.With(words, "false")
	}
	for _, word := range words {
		if word != present && plainName.MatchString(word) {
			changes = append(changes, Change{Kind: Mode, Value: name, Set: []string{name + "=" + word}})
		}
	}
	return changes
}

// These tell a list or a table by the last keys of its name.
var (
	volumes   = regexp.MustCompile(`(?i)volumes(\.\w+)?$`)
	mounts    = regexp.MustCompile(`(?i)volumeMounts(\.\w+)?$`)
	variables = regexp.MustCompile(`(?i)env(s|vars)?(\.\w+)?$`)
	arguments = regexp.MustCompile(`(?i)args(\.\w+)?$`)
	tables    = regexp.MustCompile(`(?i)(labels|annotations)$`)
	// forAll matches the labels and annotations that a chart puts on all its objects or pods.
	forAll = regexp.MustCompile(`(?i)^(global\.)?(common|additional|extra|custom|pod)?(labels|annotations)$`)
)

// addItem is for a list or a table that is empty. To set an item of another would drop the chart's own.
func (c chooser) addItem(value helm.Value) []Change {
	name := value.Name
	items, isList := value.Value.([]any)
	table, isTable := value.Value.(map[string]any)
	isUnset := value.Value == nil
	canAdd := isUnset || isList && len(items) == 0
	isOwn := aboutWebhooks.MatchString(name)
	change := Change{Kind: List, Value: name, IsGuess: isUnset}
	switch {
	case canAdd && mounts.MatchString(name):
		change.Set = []string{name + "[0].name=my-volume", name + "[0].mountPath=/my-volume"}
	case canAdd && volumes.MatchString(name):
		change.Set = []string{name + "[0].name=my-volume", name + "[0].emptyDir.medium=Memory"}
	case canAdd && isOwn && variables.MatchString(name):
		change.Set, change.IsGuess = []string{name + "[0].name=MY_VARIABLE", name + "[0].value=mine"}, true
	case canAdd && isOwn && arguments.MatchString(name):
		change.Set, change.IsGuess = []string{name + "[0]=--my-flag"}, true
	case (isUnset || isTable && len(table) == 0) && tables.MatchString(name) && (isOwn || forAll.MatchString(name)):
		change.Set = []string{name + ".my-key=mine"}
	default:
		return nil
	}
	return []Change{change}
}
