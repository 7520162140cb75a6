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
}

type rule struct {
	targets, prerequisites, recipe []string
}

func (s *shell) readMakefile(file string, given map[string]string) *makefile {
	m := &makefile{caller: s, effort: &effort{project: s.project}, dir: filepath.Dir(file), variables: map[string]string{"MAKE": "make"}, given: given, included: map[string]bool{}}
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
			if branches.taken() {
				current.recipe = append(current.recipe, line)
			}
		case branches.follow(word, strings.TrimSpace(rest), m.holds), !branches.taken(), word == "":
		case word == "define":
			defining = strings.TrimRight(rest, " :=")
		case strings.TrimLeft(word, "-s") == "include":
			m.includeAll(strings.Fields(m.expand(rest)))
		case match != nil:
			current = nil
			m.assign(m.expand(match[1]), match[2], match[3])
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
	targets, prerequisites, isRule := strings.Cut(m.expand(line), ":")
	if !isRule || strings.Contains(prerequisites, "=") {
		return nil
	}
	added := &rule{targets: strings.Fields(targets), prerequisites: strings.Fields(strings.TrimLeft(prerequisites, ":"))}
	m.rules = append(m.rules, added)
	return added
}

func (m *makefile) holds(directive, condition string) bool {
	if strings.HasSuffix(directive, "def") {
		return (m.expand("$("+condition+")") != "") == (directive == "ifdef")
	}
	match := comparison.FindStringSubmatch(m.expand(condition))
	isEqual := match != nil && strings.TrimSpace(match[1]+match[3]) == strings.TrimSpace(match[2]+match[4])
	return isEqual == (directive == "ifeq")
}

// conditionals are the open ones, the outermost first.
type conditionals []conditional

// conditional is about its present branch, and wasTaken about any so far. Within a branch that is not taken, none is.
type conditional struct{ isTaken, wasTaken bool }

func (c conditionals) taken() bool { return len(c) == 0 || c[len(c)-1].isTaken }

// follow reports whether a line is part of a conditional.
func (c *conditionals) follow(word, rest string, holds func(directive, condition string) bool) bool {
	last := len(*c) - 1
	switch {
	case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, word):
		isTaken := c.taken() && holds(word, rest)
		*c = append(*c, conditional{isTaken: isTaken, wasTaken: isTaken || !c.taken()})
	case word == "else" && last >= 0:
		directive, condition, _ := strings.Cut(rest, " ")
		branch := &(*c)[last]
		branch.isTaken = !branch.wasTaken && (rest == "" || holds(directive, condition))
		branch.wasTaken = branch.wasTaken || branch.isTaken
	case word == "endif" && last >= 0:
		*c = (*c)[:last]
	default:
		return false
	}
	return true
}

// commands returns the shell's lines for some targets and all that they need, or with none for every rule.
func (m *makefile) commands(targets []string) (lines []string) {
	making := map[string][]*rule{}
	for _, r := range m.rules {
		for _, target := range r.targets {
			making[target] = append(making[target], r)
		}
	}
	done := map[*rule]bool{}
	var visit func(rules []*rule)
	visitTargets := func(targets []string) {
		for _, target := range targets {
			rules := making[target]
			delete(making, target)
			visit(rules)
		}
	}
	visit = func(rules []*rule) {
		for _, r := range rules {
			if !done[r] {
				done[r] = true
				visitTargets(r.prerequisites)
				lines = append(lines, m.linesOf(r)...)
			}
		}
	}
	if len(targets) == 0 {
		visit(m.rules)
	}
	visitTargets(targets)
	return lines
}

func (m *makefile) linesOf(r *rule) (lines []string) {
	for _, target := range r.targets {
		m.variables["@"], m.variables["@F"] = target, filepath.Base(target)
		for _, line := range r.recipe {
			if !m.caller.effort.spend(len(line)) {
				return lines
			}
			for expanded := range strings.SplitSeq(m.expand(line), "\n") {
				lines = append(lines, strings.TrimLeft(expanded, "\t @-+"))
			}
		}
	}
	return lines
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
