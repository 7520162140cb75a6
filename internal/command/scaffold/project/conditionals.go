package project

import (
	"slices"
	"strings"
)

// conditionals are a Makefile's open ones, the outermost first.
type conditionals []conditional

// conditional is about its present branch, and wasTaken about any so far. Within a branch that is not taken, none is.
type conditional struct {
	isTaken, wasTaken bool
	// isUnsure is set if only running a command would tell which branch is taken, here or further out.
	isUnsure bool
}

func (c conditionals) taken() bool { return len(c) == 0 || c[len(c)-1].isTaken }

func (c conditionals) areUnsure() bool { return len(c) > 0 && c[len(c)-1].isUnsure }

// follow reports whether a line is part of a conditional.
func (c *conditionals) follow(word, rest string, holds func(directive, condition string) (holds, isUnsure bool)) bool {
	last := len(*c) - 1
	switch {
	case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, word):
		opened := conditional{wasTaken: !c.taken(), isUnsure: c.areUnsure()}
		opened.enter(word, rest, holds)
		*c = append(*c, opened)
	case word == "else" && last >= 0:
		directive, condition, _ := strings.Cut(rest, " ")
		(*c)[last].enter(directive, condition, holds)
	case word == "endif" && last >= 0:
		*c = (*c)[:last]
	default:
		return false
	}
	return true
}

// enter begins a branch. A plain else has no directive.
func (c *conditional) enter(directive, condition string, holds func(directive, condition string) (holds, isUnsure bool)) {
	c.isTaken = !c.wasTaken
	if c.isTaken && directive != "" {
		isTaken, isUnsure := holds(directive, condition)
		c.isTaken, c.isUnsure = isTaken, c.isUnsure || isUnsure
	}
	c.wasTaken = c.wasTaken || c.isTaken
}
