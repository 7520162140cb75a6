package project

import (
	"cmp"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	dockershell "github.com/moby/buildkit/frontend/dockerfile/shell"
)

// dockerfile is one that was read with some build arguments. The last stage is the image.
type dockerfile struct {
	project *Project
	lexer   *dockershell.Lex
	given   map[string]string
	// global has the arguments that stand before the first FROM.
	global *stage
	stages []*stage
	// named has each stage by its name in lower case, and by its number.
	named map[string]*stage
}

// readDockerfile finds no stage in a file that BuildKit cannot parse, and passes over an instruction that BuildKit does not know.
func (p *Project) readDockerfile(file string, given map[string]string) *dockerfile {
	d := &dockerfile{project: p, given: given, global: &stage{}, named: map[string]*stage{}}
	parsed, err := guarded(func() (*parser.Result, error) { return parser.Parse(strings.NewReader(p.read(file))) })
	if err != nil {
		return d
	}
	d.lexer = dockershell.NewLex(parsed.EscapeToken)
	d.global.args = d.global.args.with("TARGETOS", "linux").with("TARGETARCH", runtime.GOARCH).with("TARGETPLATFORM", "linux/"+runtime.GOARCH)
	current := d.global
	for _, node := range parsed.AST.Children {
		if p.stopped() {
			break
		}
		instruction, err := guarded(func() (any, error) { return instructions.ParseInstruction(node) })
		if err != nil {
			continue
		}
		if from, isFrom := instruction.(*instructions.Stage); isFrom {
			current = d.addStage(from)
		} else {
			d.follow(current, instruction)
		}
	}
	return d
}

func (d *dockerfile) stageNamed(name string) *stage { return d.named[strings.ToLower(name)] }

func (d *dockerfile) addStage(from *instructions.Stage) *stage {
	base := d.expand(from.BaseName, d.global.variables)
	added := &stage{inherited: inherited{base: base, workDir: "/"}}
	if parent := d.stageNamed(base); parent != nil {
		added = &stage{inherited: parent.inherited, parent: parent, depth: parent.depth + 1}
	}
	added.name, added.index = from.Name, len(d.stages)
	d.named[strconv.Itoa(added.index)] = added
	if from.Name != "" {
		d.named[from.Name] = added
	}
	d.stages = append(d.stages, added)
	return added
}

func (d *dockerfile) follow(s *stage, instruction any) {
	before := s.variables // an instruction does not see what it sets itself
	expand := func(word string) string { return d.expand(word, before) }
	switch instruction := instruction.(type) {
	case *instructions.ArgCommand:
		for _, argument := range instruction.Args {
			value := cmp.Or(d.given[argument.Key], d.expand(argument.ValueString(), s.variables), d.global.valueOf(argument.Key), s.valueOf(argument.Key))
			d.project.noteVariable(argument.Key, value)
			s.args = s.args.with(argument.Key, value)
		}
	case *instructions.EnvCommand:
		for _, variable := range instruction.Env {
			name, value := expand(variable.Key), expand(variable.Value)
			d.project.noteVariable(name, value)
			s.env = s.env.with(name, value)
		}
	case *instructions.WorkdirCommand:
		s.enter(expand(instruction.Path))
	case *instructions.UserCommand:
		s.user = expand(instruction.User)
	case *instructions.VolumeCommand:
		for _, folder := range instruction.Volumes {
			s.volumes = append(s.volumes, within("/", expand(folder)))
		}
	case *instructions.CmdCommand:
		s.cmd, s.setsCmd = d.wordsOf(instruction.ShellDependantCmdLine, s), true
	case *instructions.EntrypointCommand:
		s.entrypoint = d.wordsOf(instruction.ShellDependantCmdLine, s)
		if !s.setsCmd {
			s.cmd = nil // only an inherited CMD is dropped
		}
	case *instructions.AddCommand:
		d.addCopies(s, "", instruction.SourcesAndDest)
	case *instructions.CopyCommand:
		d.addCopies(s, instruction.From, instruction.SourcesAndDest)
	case *instructions.RunCommand:
		for _, mount := range instructions.GetMounts(instruction) {
			s.use(d.stageNamed(mount.From))
		}
		for _, script := range scriptsOf(instruction.ShellDependantCmdLine) {
			s.runs = append(s.runs, run{script, s.inherited})
		}
	}
}

func (d *dockerfile) addCopies(s *stage, from string, paths instructions.SourcesAndDest) {
	target := d.expand(paths.DestPath, s.variables)
	for _, source := range paths.SourcePaths {
		c := copied{from: from, fromStage: d.stageNamed(from), source: d.expand(source, s.variables), target: target}
		s.addCopy(c, len(paths.SourcePaths) > 1)
	}
}

// replacesAll is ${NAME//a/b}, which can square the length of a value.
var replacesAll = regexp.MustCompile(`\$\{[^:}]*//`)

func (d *dockerfile) expand(word string, v variables) string {
	if len(word) > maxValue || replacesAll.MatchString(word) {
		return unknown
	}
	expanded, err := guarded(func() (dockershell.ProcessWordResult, error) {
		return d.lexer.ProcessWordWithMatches(word, environment(rationed(v.valueOf)))
	})
	if err != nil {
		return unknown
	}
	return expanded.Result
}

// environment gives variables to BuildKit's lexer.
type environment func(name string) string

// Get counts an empty variable as not set.
func (e environment) Get(name string) (string, bool) {
	value := e(name)
	return value, value != ""
}

// Keys is only asked for to suggest a spelling.
func (environment) Keys() []string { return nil }

// wordsOf reads either form of CMD and ENTRYPOINT. It gives nothing for a script of more than one command.
func (d *dockerfile) wordsOf(line instructions.ShellDependantCmdLine, s *stage) []string {
	if !line.PrependShell {
		return line.CmdLine
	}
	reader := shell{project: d.project, effort: &effort{project: d.project}, image: s.variables}
	return reader.wordsOf(strings.Join(line.CmdLine, " "))
}

// scriptsOf gives the command of a RUN, and each of its here-documents.
func scriptsOf(line instructions.ShellDependantCmdLine) (scripts []string) {
	if !line.PrependShell && len(line.CmdLine) == 3 && line.CmdLine[1] == "-c" {
		return line.CmdLine[2:]
	}
	var command strings.Builder
	for _, word := range line.CmdLine {
		if !line.PrependShell {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
		}
		command.WriteString(word)
	}
	for _, document := range line.Files {
		command.WriteString("\n" + document.Name)
		scripts = append(scripts, document.Data)
	}
	return append(scripts, command.String())
}
