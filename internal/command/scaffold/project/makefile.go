package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// unknown stands for what only running a command would tell.
const unknown = "__unknown__"

// ownFolderMark stands for the Makefile's folder until a line has been split into words, since that path may have spaces.
const ownFolderMark = "/__makefile__"

// makefile is as much of make as it takes to read recipes: variables, conditionals, includes and rules.
type makefile struct {
	// caller is the shell that runs make.
	caller *shell
	// effort is for expanding variables. It is not the caller's, so that a variable without end leaves the other rules to be read.
	effort    *effort
	dir       string
	variables map[string]string
	// given are from the command line, and win over any assignment.
	given    map[string]string
	rules    []*rule
	included map[string]bool
	// specific are the assignments that hold only for a target and what it needs.
	specific map[string][]setting
	// unsure are the variables that depend on a condition which only running a command would decide.
	unsure map[string]bool
	// usedUnsure is set whenever one of those is expanded.
	usedUnsure bool
}

type setting struct{ name, operator, value string }

// recipeLine is a line for the shell.
type recipeLine struct {
	goal, text string
	isUnsure   bool
}

type rule struct {
	targets, prerequisites, recipe []string
	// isUnsure is set if a part of the recipe stands under a condition that could not be decided.
	isUnsure bool
}

func (s *shell) readMakefile(file string, given map[string]string) *makefile {
	m := &makefile{caller: s, effort: &effort{project: s.project}, dir: filepath.Dir(file), variables: map[string]string{"MAKE": "make"}, given: given, included: map[string]bool{}}
	m.specific, m.unsure = map[string][]setting{}, map[string]bool{}
	m.variables["CURDIR"], m.variables["PWD"] = ownFolderMark, ownFolderMark
	m.include(file)
	return m
}

var (
	continuation = regexp.MustCompile(`[ \t]*\\\n[ \t]*`)
	assignment   = regexp.MustCompile(`^(?:(?:export|override)\s+)*([\w.$(){}-]+)\s*(\?=|\+=|:{1,2}=|!=|=)\s*(.*)$`)
	comparison   = regexp.MustCompile(`^\((.*?),(.*)\)$|^["'](.*)["']\s+["'](.*)["']$`)
)

func (m *makefile) include(file string) {
	if m.included[file] {
		return
	}
	m.included[file] = true
	var current *rule
	var branches conditionals
	defining := ""
	for line := range strings.SplitSeq(continuation.ReplaceAllString(m.caller.project.read(file), " "), "\n") {
		if !m.caller.effort.spend(len(line)) {
			return
		}
		text, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
		switch match := assignment.FindStringSubmatch(strings.TrimSpace(text)); {
		case defining != "" && word == "endef":
			defining = ""
		case defining != "":
			m.variables[defining] += line + "\n"
			m.caller.effort.spend(len(m.variables[defining]) / bytesPerStep)
		case strings.HasPrefix(line, "\t") && current != nil:
			current.isUnsure = current.isUnsure || branches.areUnsure()
			if branches.taken() {
				current.recipe = append(current.recipe, line)
			}
		case branches.follow(word, strings.TrimSpace(rest), m.holds), word == "":
		case !branches.taken():
			if match != nil && branches.areUnsure() {
				m.unsure[match[1]] = true
			}
		case word == "define":
			defining = strings.TrimRight(rest, " :=")
		case strings.TrimLeft(word, "-s") == "include":
			m.includeAll(strings.Fields(m.expand(rest)))
		case match != nil:
			current = nil
			name := m.expand(match[1])
			m.usedUnsure = branches.areUnsure()
			m.assign(name, match[2], match[3])
			m.unsure[name] = m.unsure[name] || m.usedUnsure
		default:
			current = m.addRule(text)
		}
	}
}

func (m *makefile) includeAll(patterns []string) {
	p := m.caller.project
	for _, pattern := range patterns {
		name := p.Relative(within(m.dir, strings.Replace(pattern, ownFolderMark, ".", 1)))
		if filepath.IsAbs(name) || !m.caller.effort.spend(0) {
			continue
		}
		for _, file := range glob(p.Root, name) {
			m.include(file)
		}
	}
}

// lookUp gives a variable as it was written. One that the Makefile does not set may be in the environment.
func (m *makefile) lookUp(name string) (value string, isSet bool) {
	if value, isSet = m.variables[name]; isSet {
		return value, true
	}
	value = m.caller.valueOf(name)
	return value, value != ""
}

func (m *makefile) assign(name, operator, value string) {
	m.caller.project.noteVariable(name, strings.Trim(value, `"'`))
	before, isSet := m.lookUp(name)
	switch operator {
	case "?=":
		if !isSet {
			m.variables[name] = value
		}
	case "+=":
		m.variables[name] = strings.TrimSpace(before + " " + value)
		m.caller.effort.spend(len(before) / bytesPerStep)
	case "!=":
		m.variables[name] = unknown
	case "=":
		m.variables[name] = value
	default:
		m.variables[name] = strings.ReplaceAll(m.expand(value), "$", "$$")
	}
}

func (m *makefile) addRule(line string) *rule {
	before, after := cutOutsideBrackets(line, ":")
	if match := assignment.FindStringSubmatch(strings.TrimSpace(after)); match != nil {
		for target := range strings.FieldsSeq(m.expand(before)) {
			m.specific[target] = append(m.specific[target], setting{match[1], match[2], match[3]})
		}
		return nil
	}
	targets, prerequisites, isRule := strings.Cut(m.expand(line), ":")
	if !isRule || strings.Contains(prerequisites, "=") {
		return nil
	}
	added := &rule{targets: strings.Fields(targets), prerequisites: strings.Fields(strings.TrimLeft(prerequisites, ":"))}
	m.rules = append(m.rules, added)
	return added
}

func (m *makefile) holds(directive, condition string) (holds, isUnsure bool) {
	asksIfSet := strings.HasSuffix(directive, "def")
	if asksIfSet {
		condition = "$(" + condition + ")"
	}
	m.usedUnsure = false
	expanded := m.expand(condition)
	isUnsure = m.usedUnsure || strings.Contains(expanded, unknown)
	if asksIfSet {
		return (expanded != "") == (directive == "ifdef"), isUnsure
	}
	match := comparison.FindStringSubmatch(expanded)
	isEqual := match != nil && strings.TrimSpace(match[1]+match[3]) == strings.TrimSpace(match[2]+match[4])
	return isEqual == (directive == "ifeq"), isUnsure
}

func (m *makefile) expand(text string) string { return m.expandAt(text, 0) }

func (m *makefile) expandAt(text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		switch {
		case !found || after == "":
			m.effort.spend(len(before))
			return out.String()
		case !m.effort.spend(len(before)) || depth > 20 || out.Len() > maxValue:
			return unknown
		case after[0] == '$':
			out.WriteByte('$')
			text = after[1:]
		case after[0] == '(' || after[0] == '{':
			inside, rest := cutOutsideBrackets(after[1:], ")}")
			out.WriteString(m.evaluate(inside, depth+1))
			text = rest
		default:
			out.WriteString(m.evaluate(after[:1], depth+1))
			text = after[1:]
		}
	}
}

// cutOutsideBrackets cuts at the first of some characters that no bracket encloses.
func cutOutsideBrackets(text, separators string) (before, after string) {
	open := 0
	for i, character := range text {
		switch {
		case open == 0 && strings.ContainsRune(separators, character):
			return text[:i], text[i+1:]
		case character == '(' || character == '{':
			open++
		case character == ')' || character == '}':
			open--
		}
	}
	return text, ""
}

var (
	ownFolder    = regexp.MustCompile(`MAKEFILE_LIST|^shell +pwd|--show-toplevel`)
	findsProgram = regexp.MustCompile(`^shell +(?:which|command -v) (\w+)`)
)

// evaluate gives the value of what stands between the brackets of $(…).
func (m *makefile) evaluate(reference string, depth int) string {
	m.effort.spend(len(reference))
	function, rest, isCall := strings.Cut(reference, " ")
	if !isCall {
		name := m.expandAt(reference, depth)
		if value, isGiven := m.given[name]; isGiven {
			m.effort.spend(len(value))
			return value
		}
		m.usedUnsure = m.usedUnsure || m.unsure[name]
		value, _ := m.lookUp(name)
		return m.expandAt(value, depth)
	}
	var arguments []string
	for rest != "" {
		var argument string
		argument, rest = cutOutsideBrackets(rest, ",")
		arguments = append(arguments, strings.TrimSpace(m.expandAt(argument, depth)))
	}
	arguments = append(arguments, "", "", "")
	switch program := findsProgram.FindStringSubmatch(reference); {
	case ownFolder.MatchString(reference):
		return ownFolderMark
	case program != nil:
		return program[1]
	case slices.Contains([]string{"strip", "abspath", "realpath"}, function), function == "or" && arguments[0] != "":
		return arguments[0]
	case function == "or", function == "if" && arguments[0] != "":
		return arguments[1]
	case function == "if":
		return arguments[2]
	case function == "call":
		for i, argument := range arguments {
			m.variables[strconv.Itoa(i)] = argument
		}
		return m.expandAt(m.variables[arguments[0]], depth)
	}
	return unknown
}

// within resolves a path as a shell in dir would.
func within(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
