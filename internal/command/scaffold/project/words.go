package project

import (
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func (s *shell) parse(script string) (*syntax.File, error) {
	// The variables count too, since each script gets a copy of them.
	if !s.effort.spend(len(script) + 4*len(s.env)) {
		return nil, errUnreadable
	}
	return guarded(func() (*syntax.File, error) {
		return syntax.NewParser().Parse(shallowReader{strings.NewReader(script)}, "")
	})
}

// wordsOf gives the words of a script that is one plain command, and otherwise nothing.
func (s *shell) wordsOf(script string) []string {
	parsed, err := s.parse(script)
	if err != nil || len(parsed.Stmts) != 1 {
		return nil
	}
	call, isCall := parsed.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall {
		return nil
	}
	return s.fields(call.Args...)
}

// fields expands the words of a command.
func (s *shell) fields(words ...*syntax.Word) (all []string) {
	for _, word := range words {
		if hasBraces(word) {
			continue
		}
		for _, field := range s.expandWord(word, func(config *expand.Config) ([]string, error) { return expand.Fields(config, word) }) {
			all = append(all, strings.ReplaceAll(field, ownFolderMark, s.makeDir))
		}
	}
	return all
}

// literal expands the value of an assignment.
func (s *shell) literal(word *syntax.Word) string {
	return s.expandWord(word, func(config *expand.Config) ([]string, error) {
		value, err := expand.Literal(config, word)
		return []string{value}, err
	})[0]
}

// expandWord gives unknown for a word that cannot be expanded. It has no access to files, so a pattern stays as it is written.
func (s *shell) expandWord(word *syntax.Word, call func(*expand.Config) ([]string, error)) []string {
	config := &expand.Config{
		Env: expand.FuncEnviron(rationed(s.valueOf)),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, unknown)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
	fields, err := guarded(func() ([]string, error) {
		if !s.effort.spend(len(word.Parts) * bytesPerStep) {
			return nil, errUnreadable
		}
		syntax.Walk(word, simplify)
		return call(config)
	})
	if err != nil {
		return []string{unknown}
	}
	for _, field := range fields {
		s.effort.spend(len(field))
	}
	return fields
}

// hasBraces is for a range such as {1..999999}, which can stand for millions of words, and names no program.
func hasBraces(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		literal, isLiteral := part.(*syntax.Lit)
		return isLiteral && strings.Contains(literal.Value, "{")
	})
}

// changesOfCase are the older spellings of ${NAME@L} and its like, which are the ones that the library knows.
var changesOfCase = map[string]syntax.ParExpOperator{"L": syntax.LowerAll, "U": syntax.UpperAll, "u": syntax.UpperFirst}

// simplify rewrites the expansions in a word that the library cannot do, or that can square the length of a value.
func simplify(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CmdSubst:
		return false
	case *syntax.ParamExp:
		transforms := node.Exp != nil && node.Exp.Op == syntax.OtherParamOps
		switch {
		case transforms && changesOfCase[node.Exp.Word.Lit()] != 0:
			node.Exp = &syntax.Expansion{Op: changesOfCase[node.Exp.Word.Lit()]}
		case transforms, multiplies(node.Repl):
			// No variable has an empty name, so this gives the default.
			fallback := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: unknown}}}
			*node = syntax.ParamExp{Param: &syntax.Lit{}, Exp: &syntax.Expansion{Op: syntax.DefaultUnsetOrNull, Word: fallback}}
		}
	}
	return true
}

// multiplies is for ${NAME//a/b} with more than a few plain letters as b.
func multiplies(replacement *syntax.Replace) bool {
	const few = 16
	if replacement == nil || !replacement.All || replacement.With == nil {
		return false
	}
	with := replacement.With.Lit()
	return with == "" || len(with) > few
}
