package project

import (
	"maps"
	"path/filepath"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// commands returns the shell's lines for some targets and all that they need, or with none for every rule.
func (m *makefile) commands(targets []string) (lines []recipeLine) {
	making := map[string][]*rule{}
	for _, r := range m.rules {
		for _, target := range r.targets {
			m.caller.effort.spend(0)
			making[target] = append(making[target], r)
		}
	}
	if len(targets) == 0 {
		targets = lists.Gather(m.rules, func(r *rule) []string { return r.targets })
	}
	var visit func(targets []string)
	visit = func(targets []string) {
		for _, target := range targets {
			rules := making[target]
			delete(making, target)
			if len(rules) == 0 {
				continue
			}
			outer := m.enter(target)
			for _, r := range rules {
				if m.caller.effort.spend(len(r.prerequisites)) {
					visit(r.prerequisites)
					lines = append(lines, m.linesOf(r, target)...)
				}
			}
			m.variables = outer
		}
	}
	visit(targets)
	return lines
}

// enter sets a target's own variables, and returns those that hold outside it.
func (m *makefile) enter(target string) (outer map[string]string) {
	outer = m.variables
	if len(m.specific[target]) == 0 || !m.caller.effort.spend(len(outer)*bytesPerStep) {
		return outer
	}
	m.variables = maps.Clone(outer)
	for _, s := range m.specific[target] {
		m.assign(s.name, s.operator, s.value)
	}
	return outer
}

func (m *makefile) linesOf(r *rule, target string) (lines []recipeLine) {
	m.variables["@"], m.variables["@F"] = target, filepath.Base(target)
	for _, line := range r.recipe {
		if !m.caller.effort.spend(len(line)) {
			return lines
		}
		m.usedUnsure = r.isUnsure
		for expanded := range strings.SplitSeq(m.expand(line), "\n") {
			lines = append(lines, recipeLine{goal: target, text: strings.TrimLeft(expanded, "\t @-+"), isUnsure: m.usedUnsure})
		}
	}
	return lines
}

func (s shell) readLines(lines []recipeLine) {
	for _, line := range lines {
		inner := s
		inner.goal, inner.isUnsure = line.goal, s.isUnsure || line.isUnsure
		inner.read(line.text)
	}
}

// readRules reads every rule, and then gives each image's build the programs that its own target needs.
func (p *Project) readRules(makefile string, found *findings) {
	s := shell{project: p, effort: &effort{project: p}, found: found, file: makefile, dir: filepath.Dir(makefile), makeDir: filepath.Dir(makefile)}
	m, first := s.readMakefile(makefile, nil), len(found.builds)
	s.readLines(m.commands(nil))
	for i := first; i < len(found.builds) && s.effort.spend(0); i++ {
		alone := s
		alone.found = &findings{}
		alone.readLines(m.commands([]string{found.builds[i].goal}))
		found.builds[i].programs = alone.found.programs
	}
}
