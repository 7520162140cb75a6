package project

import (
	"maps"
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
	dir       string
	variables map[string]string
	// given are from the command line, and win over any assignment.
	given    map[string]string
	rules    []*rule
	included []string
	// steps bounds the work, since variables can refer to themselves.
	steps int
}

type rule struct {
	targets, prerequisites, recipe []string
}

const maxSteps = 200_000

func readMakefile(file string, environment, given map[string]string) *makefile {
	m := &makefile{dir: filepath.Dir(file), variables: map[string]string{"MAKE": "make"}, given: given}
	m.variables["CURDIR"], m.variables["PWD"] = ownFolderMark, ownFolderMark
	maps.Copy(m.variables, environment)
	m.include(file)
	return m
}

var (
	continuation = regexp.MustCompile(`[ \t]*\\\n[ \t]*`)
	assignment   = regexp.MustCompile(`^(?:(?:export|override)\s+)*([\w.$(){}-]+)\s*(\?=|\+=|:{1,2}=|!=|=)\s*(.*)$`)
	comparison   = regexp.MustCompile(`^\((.*?),(.*)\)$|^["'](.*)["']\s+["'](.*)["']$`)
)

func (m *makefile) include(file string) {
	if slices.Contains(m.included, file) {
		return
	}
	m.included = append(m.included, file)
	var current *rule
	var branches conditionals
	defining := ""
	for line := range strings.SplitSeq(continuation.ReplaceAllString(read(file), " "), "\n") {
		text, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
		switch match := assignment.FindStringSubmatch(strings.TrimSpace(text)); {
		case defining != "" && word == "endef":
			defining = ""
		case defining != "":
			m.variables[defining] += line + "\n"
		case strings.HasPrefix(line, "\t") && current != nil:
			if branches.taken() {
				current.recipe = append(current.recipe, line)
			}
		case branches.follow(word, strings.TrimSpace(rest), m.holds), !branches.taken(), word == "":
		case word == "define":
			defining = strings.TrimRight(rest, " :=")
		case strings.TrimLeft(word, "-s") == "include":
			for _, pattern := range strings.Fields(m.expand(rest)) {
				matches, _ := filepath.Glob(within(m.dir, strings.Replace(pattern, ownFolderMark, ".", 1))) // a bad pattern matches nothing
				for _, included := range matches {
					m.include(included)
				}
			}
		case match != nil:
			current = nil
			m.assign(m.expand(match[1]), match[2], match[3])
		default:
			current = m.addRule(text)
		}
	}
}

func (m *makefile) assign(name, operator, value string) {
	_, isSet := m.variables[name]
	switch operator {
	case "?=":
		if !isSet {
			m.variables[name] = value
		}
	case "+=":
		m.variables[name] = strings.TrimSpace(m.variables[name] + " " + value)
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
type conditionals []struct{ isTaken, wasTaken bool }

func (c conditionals) taken() bool {
	return !slices.ContainsFunc(c, func(branch struct{ isTaken, wasTaken bool }) bool { return !branch.isTaken })
}

// follow reports whether a line is part of a conditional.
func (c *conditionals) follow(word, rest string, holds func(directive, condition string) bool) bool {
	last := len(*c) - 1
	switch {
	case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, word):
		isTaken := holds(word, rest)
		*c = append(*c, struct{ isTaken, wasTaken bool }{isTaken, isTaken})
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
	done := map[*rule]bool{}
	var visit func(wanted func(*rule) bool)
	visit = func(wanted func(*rule) bool) {
		for _, r := range m.rules {
			if done[r] || len(r.targets) == 0 || !wanted(r) {
				continue
			}
			done[r] = true
			visit(func(other *rule) bool { return sharesAny(other.targets, r.prerequisites) })
			for _, target := range r.targets {
				m.variables["@"], m.variables["@F"] = target, filepath.Base(target)
				for _, line := range r.recipe {
					for expanded := range strings.SplitSeq(m.expand(line), "\n") {
						lines = append(lines, strings.TrimLeft(expanded, "\t @-+"))
					}
				}
			}
		}
	}
	visit(func(r *rule) bool { return len(targets) == 0 || sharesAny(r.targets, targets) })
	return lines
}

func sharesAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

func (m *makefile) expand(text string) string { return m.expandAt(text, 0) }

func (m *makefile) expandAt(text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		m.steps++
		switch {
		case !found || after == "":
			return out.String()
		case depth > 20 || m.steps > maxSteps || out.Len() > maxText/16:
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
	function, rest, isCall := strings.Cut(reference, " ")
	if !isCall {
		name := m.expandAt(reference, depth)
		if value, isGiven := m.given[name]; isGiven {
			return value
		}
		return m.expandAt(m.variables[name], depth)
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
