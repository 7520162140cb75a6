package project

import (
	"path"
	"slices"
	"strings"
)

// stage is one of a Dockerfile. Its lists have only what its own instructions add.
type stage struct {
	inherited
	name string
	// index is its place in the file, and depth the number of stages that it is built on.
	index, depth int
	parent       *stage
	// uses are the stages that it copies from or mounts.
	uses    []*stage
	setsCmd bool
	volumes []string
	copies  []copied
	runs    []run
}

// inherited is what a stage takes over from its parent. It is cheap to copy.
type inherited struct {
	variables
	base, workDir, user string
	entrypoint, cmd     []string
	// folders are the targets of copies that are known to be folders.
	folders layered[bool]
	// fromContext has, for a path in the image, the latest copies to it from the build's context.
	fromContext layered[[]copied]
	// relays is set once something was copied from another stage.
	relays bool
}

// variables are a stage's at one instruction.
type variables struct{ args, env layered[string] }

func (v variables) valueOf(name string) string {
	if value, isSet := v.env.get(name); isSet {
		return value
	}
	value, _ := v.args.get(name)
	return value
}

// copied is one source of a COPY.
type copied struct {
	from, source, target string
	// fromStage is nil for a copy from the context or from another image.
	fromStage *stage
	// intoFolder is set if target is where the source goes, and not its new name.
	intoFolder bool
	// order is higher for a later copy from the context.
	order int
}

// targetOf is the path in the image of a file with a name.
func (c copied) targetOf(name string) string {
	if c.intoFolder {
		return path.Join(c.target, name)
	}
	return c.target
}

// run is a script, and the stage as it was then.
type run struct {
	script string
	at     inherited
}

const (
	// maxPath is the longest path that Linux takes.
	maxPath = 4096
	// maxOverlaid is how many copies to one path are remembered.
	maxOverlaid = 16
)

func (s *stage) enter(dir string) {
	s.workDir = within(s.workDir, dir)
	if len(s.workDir) > maxPath {
		s.workDir = "/" + unknown
	}
}

func (s *stage) use(other *stage) {
	if other != nil && other != s {
		s.uses = append(s.uses, other)
	}
}

var usualFolders = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt", "/etc"}

// addCopy takes a copy whose target is as it was written.
func (s *stage) addCopy(c copied, isOneOfSeveral bool) {
	isWrittenAsFolder := strings.HasSuffix(c.target, "/") || path.Base(c.target) == "."
	c.target = within(s.workDir, c.target)
	isMade, _ := s.folders.get(c.target)
	c.intoFolder = isWrittenAsFolder || isOneOfSeveral || isMade || c.target == s.workDir || slices.Contains(usualFolders, c.target)
	c.order = s.fromContext.size
	s.copies = append(s.copies, c)
	s.use(c.fromStage)
	s.relays = s.relays || c.fromStage != nil
	if c.intoFolder && !isMade {
		s.folders = s.folders.with(c.target, true)
	}
	if c.from != "" {
		return
	}
	for _, target := range slices.Compact([]string{c.target, c.targetOf(path.Base(c.source))}) {
		earlier, _ := s.fromContext.get(target)
		s.fromContext = s.fromContext.with(target, append([]copied{c}, earlier[:min(len(earlier), maxOverlaid-1)]...))
	}
}

// lineage lists the stages that s is built on, from the first, and then s.
func (s *stage) lineage() (stages []*stage) {
	for ; s != nil; s = s.parent {
		stages = append(stages, s)
	}
	slices.Reverse(stages)
	return stages
}

// needed lists the stages that a build of s runs, in the file's order.
func (s *stage) needed() []*stage {
	stages, seen := []*stage{s}, map[*stage]bool{s: true, nil: true}
	for i := 0; i < len(stages); i++ {
		for _, other := range append([]*stage{stages[i].parent}, stages[i].uses...) {
			if !seen[other] {
				seen[other] = true
				stages = append(stages, other)
			}
		}
	}
	slices.SortFunc(stages, func(a, b *stage) int { return a.index - b.index })
	return stages
}
