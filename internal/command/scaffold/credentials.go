package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/command/scaffold/project"
	"github.com/hookproof/hookproof/internal/model/redact"
)

// leaveOutCredentials takes them out of what was read for an image, and names them in a remark.
func (i *image) leaveOutCredentials(p *project.Project) {
	var names, flags []string
	for flag := range strings.FieldsSeq(strings.ReplaceAll(i.LDFlags, "-X ", "")) {
		if name, value, _ := strings.Cut(flag, "="); p.IsCredential(name, value) {
			names = append(names, "-X "+name)
		} else {
			flags = append(flags, "-X "+flag)
		}
	}
	i.LDFlags = strings.Join(flags, " ")
	if with := i.With; with != nil {
		for _, name := range slices.Sorted(maps.Keys(with.Env)) {
			if p.IsCredential(name, with.Env[name]) {
				names = append(names, name)
				delete(with.Env, name)
			}
		}
		entrypoint, cmd := withStandIns(with.Entrypoint, p), withStandIns(with.Cmd, p)
		if !slices.Equal(entrypoint, with.Entrypoint) || !slices.Equal(cmd, with.Cmd) {
			names = append(names, "the arguments that say "+standIn)
		}
		with.Entrypoint, with.Cmd = entrypoint, cmd
	}
	for n, remark := range i.Remarks {
		i.Remarks[n] = redact.Text(remark) // it may name the URL of an ADD
	}
	if len(names) > 0 {
		i.remarkf("Fill in: what looks like a credential is left out: %s.", strings.Join(names, ", "))
	}
}

// withStandIns replaces the credentials among a command's arguments.
func withStandIns(words []string, p *project.Project) []string {
	result := slices.Clone(words)
	for n, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		switch {
		case strings.HasPrefix(word, "-"):
			if hasValue && p.IsCredential(name, value) {
				result[n] = name + "=" + standIn
			}
		case n > 0 && strings.HasPrefix(words[n-1], "-") && !strings.Contains(words[n-1], "="):
			if p.IsCredential(words[n-1], word) {
				result[n] = standIn
			}
		case p.IsCredential("", word):
			result[n] = standIn
		}
	}
	return result
}

// oneAssignment is a part of an item of --set, which ends at a comma that is neither escaped nor in a list.
var oneAssignment = regexp.MustCompile(`(?s)(?:\\.|=\{[^}]*\}|[^,])+`)

var escaped = regexp.MustCompile(`(?s)\\(.)`)

// valuesOf gives the name in an assignment of --set, and its value or the items of its list.
func valuesOf(assignment string) (name string, values []string) {
	name, value, _ := strings.Cut(assignment, "=")
	values = []string{value}
	if items, isList := strings.CutPrefix(value, "{"); isList {
		values = oneAssignment.FindAllString(strings.TrimSuffix(items, "}"), -1)
	}
	for n := range values {
		values[n] = escaped.ReplaceAllString(values[n], "$1")
	}
	return name, values
}

// leaveOutCredentials gives a stand-in to those among the chart's values, and strikes them out of its address.
func (d *draft) leaveOutCredentials(p *project.Project) {
	if d.Install.Helm == nil {
		return
	}
	given := d.Install.Helm.Set
	// A list of variables has the name of each in an assignment of its own: env[0].name=TOKEN,env[0].value=….
	variables := map[string]string{}
	for _, assignment := range oneAssignment.FindAllString(strings.Join(given, ","), -1) {
		if item, variable, isName := strings.Cut(assignment, ".name="); isName {
			variables[item+".value"] = variable
		}
	}
	var set []string
	for _, item := range given {
		set = append(set, oneAssignment.ReplaceAllStringFunc(item, func(assignment string) string {
			name, values := valuesOf(assignment)
			isCredential := func(value string) bool {
				return value != standIn && (p.IsCredential(name, value) || variables[name] != "" && p.IsCredential(variables[name], value))
			}
			if !slices.ContainsFunc(values, isCredential) {
				return assignment
			}
			d.Withheld = append(d.Withheld, name)
			if strings.HasPrefix(assignment, name+"={") {
				return name + "={" + standIn + "}"
			}
			return name + "=" + standIn
		}))
	}
	d.Install = withValues(d.Install, set)
	if chart := d.Install.Helm; chart.IsRemote() {
		address := redact.Text(chart.Chart)
		d.WithholdsLogin = address != chart.Chart
		chart.Chart = address
	}
}

// switchOrCount is a value that is no secret, and that an error may well have for reasons of its own.
var switchOrCount = regexp.MustCompile(`^(|true|false|null|\d{1,3}|\w)$`)

// withoutValues strikes the values of --set out of an error, since a chart's template or schema may quote any of them.
func withoutValues(err error, set []string) error {
	if err == nil {
		return nil
	}
	var all []string
	var redactor redact.Redactor
	for _, assignment := range oneAssignment.FindAllString(strings.Join(set, ","), -1) {
		_, values := valuesOf(assignment)
		for _, value := range slices.DeleteFunc(values, switchOrCount.MatchString) {
			redactor.Learn([]byte(value))
			all = append(all, regexp.QuoteMeta(strings.ToValidUTF8(value, "\ufffd")))
		}
	}
	text := redactor.Text(err.Error())
	if len(all) > 0 {
		// The redactor leaves short values alone. They are struck out where they stand as a word.
		word := regexp.MustCompile(`(^|[^\w./-])(?:` + strings.Join(all, "|") + `)($|[^\w/-])`)
		for range 2 { // two neighbours share the space between them
			text = word.ReplaceAllString(text, "${1}[redacted]$2")
		}
	}
	return redact.Reworded(err, text)
}
