package project

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stage is one of a Dockerfile, with all that it has from the stages that it is built on.
type stage struct {
	name, base      string
	env             map[string]string
	workDir, user   string
	entrypoint, cmd []string
	volumes         []string
	copies          []copied
	runs            []run
}

// copied is one source of a COPY.
type copied struct {
	from, source, target string
	// intoFolder is set if target is where the source goes, and not its new name.
	intoFolder bool
}

type run struct {
	script, workDir string
	variables       map[string]string
}

var (
	commentLine = regexp.MustCompile(`(?m)^[ \t]*#.*\n`)
	heredoc     = regexp.MustCompile(`<<-?["']?(\w+)["']?`)
	ownFlags    = regexp.MustCompile(`^(--\S+\s+)*`)
	fromFlag    = regexp.MustCompile(`--from=(\S+)`)
)

// readStages takes the values of build arguments. The last stage is the image.
func readStages(file string, given map[string]string) (stages []*stage) {
	arguments := map[string]string{"TARGETOS": "linux", "TARGETARCH": runtime.GOARCH, "TARGETPLATFORM": "linux/" + runtime.GOARCH}
	current := &stage{env: map[string]string{}}
	lines := strings.Split(continuation.ReplaceAllString(commentLine.ReplaceAllString(read(file), ""), " "), "\n")
	for i := 0; i < len(lines); i++ {
		keyword, rest, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(lines[i], "\t", " ")), " ")
		flags := ownFlags.FindString(strings.TrimSpace(rest))
		rest = strings.TrimSpace(rest)[len(flags):]
		if match := heredoc.FindStringSubmatch(rest); match != nil && slices.Contains(lines[i:], match[1]) {
			end := i + slices.Index(lines[i:], match[1])
			rest, i = strings.Join(lines[i+1:end], "\n"), end
			if !strings.EqualFold(keyword, "RUN") {
				continue
			}
		}
		variables := maps.Clone(arguments)
		maps.Copy(variables, current.env)
		words := wordsOf(rest, variables)
		switch keyword = strings.ToUpper(keyword); {
		case keyword == "RUN":
			current.runs = append(current.runs, run{rest, current.workDir, variables})
		case len(words) == 0:
		case keyword == "FROM":
			current = newStage(words, stages)
			stages = append(stages, current)
		case keyword == "ARG":
			for _, word := range words {
				name, value, _ := strings.Cut(word, "=")
				arguments[name] = cmp.Or(given[name], value, arguments[name])
			}
		default:
			current.follow(keyword, flags, words)
		}
	}
	return stages
}

// wordsOf reads either form of an instruction.
func wordsOf(text string, variables map[string]string) (words []string) {
	if json.Unmarshal([]byte(text), &words) == nil {
		return words
	}
	var parsed []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil
		}
		parsed = append(parsed, word)
	}
	words = (&shell{env: variables}).fields(parsed...)
	return words
}

func newStage(words []string, earlier []*stage) *stage {
	made := stage{base: words[0], workDir: "/", env: map[string]string{}}
	if parent := stageNamed(earlier, words[0]); parent != nil {
		made = *parent
		made.env, made.copies, made.runs = maps.Clone(parent.env), slices.Clone(parent.copies), slices.Clone(parent.runs)
	}
	made.name = ""
	if len(words) == 3 {
		made.name = words[2]
	}
	return &made
}

func stageNamed(stages []*stage, name string) *stage {
	for i, s := range stages {
		if name != "" && strings.EqualFold(s.name, name) || name == string(rune('0'+i)) {
			return s
		}
	}
	return nil
}

func (s *stage) follow(keyword, flags string, words []string) {
	switch keyword {
	case "WORKDIR":
		s.workDir = within(s.workDir, words[0])
	case "USER":
		s.user = words[0]
	case "ENTRYPOINT":
		s.entrypoint, s.cmd = words, nil
	case "CMD":
		s.cmd = words
	case "VOLUME":
		for _, folder := range words {
			s.volumes = append(slices.Clip(s.volumes), within("/", folder))
		}
	case "ENV":
		if !strings.Contains(words[0], "=") {
			words = []string{words[0] + "=" + strings.Join(words[1:], " ")}
		}
		for _, word := range words {
			name, value, _ := strings.Cut(word, "=")
			s.env[name] = value
		}
	case "COPY", "ADD":
		from := ""
		if match := fromFlag.FindStringSubmatch(flags); match != nil {
			from = match[1]
		}
		sources, target := words[:len(words)-1], words[len(words)-1]
		intoFolder := strings.HasSuffix(target, "/") || path.Base(target) == "." || len(sources) > 1 || s.hasFolder(within(s.workDir, target))
		for _, source := range sources {
			s.copies = append(s.copies, copied{from, source, within(s.workDir, target), intoFolder})
		}
	}
}

func (s *stage) hasFolder(name string) bool {
	isMade := slices.ContainsFunc(s.copies, func(c copied) bool { return c.intoFolder && c.target == name })
	return isMade || name == s.workDir || slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt", "/etc"}, name)
}

// targetOf is the path in the image of a file with a name.
func (c copied) targetOf(name string) string {
	if c.intoFolder {
		return path.Join(c.target, name)
	}
	return c.target
}
