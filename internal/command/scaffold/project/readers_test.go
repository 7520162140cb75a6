package project

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

const (
	workflowName = ".github/workflows/a.yaml"
	buildsOp     = "go build -o /op ./cmd/op"
)

// sound has one file for each reader. They call each other, and build /op.
var sound = map[string]string{
	"go.mod": "module example.com/op", "cmd/op/main.go": "package main", "data/a": "",
	"Dockerfile": "ARG B=golang\nFROM $B AS b\nWORKDIR /w\nCOPY . .\nRUN --mount=type=cache,target=/c make op V=1\nRUN <<EOF\n./build.sh\nEOF\n" +
		"FROM scratch\nENV A=${B:-c} D=e\nCOPY --from=b /op /w/data /\nVOLUME [\"/v\"]\nUSER 1\nCMD serve $A\nENTRYPOINT [\"/op\"]",
	"Makefile": "-include *.mk\nV ?= 0\nifeq ($(V),1)\nT += a\nelse\nT := b\nendif\ndefine go\ngo build -tags $(1) -o /op ./cmd/op\nendef\n" +
		"op: other\n\t$(call go,$(T))\nother:\n\t./build.sh\n\tdocker build --build-arg B=$(or $(B),golang) -t op .\n\tko build ./cmd/op",
	"build.sh":         "for a in op; do (cd cmd && go build -ldflags \"-X a.b=${1:-c}\" -o /$a ./${a%x}); done",
	workflowName:       "env: {A: b}\njobs: {a: {strategy: {matrix: {s: [b]}}, steps: [{run: 'docker build -t ${{ env.A }} .'}, {uses: docker/build-push-action, with: {target: '${{ matrix.s }}'}}]}}",
	".goreleaser.yaml": "builds: [{main: ./cmd/op, binary: '{{ .ProjectName }}', tags: a, env: [A=b]}]\ndockers: [{image_templates: [op]}]",
	".ko.yaml":         "builds: [{main: ./cmd/op, flags: [-tags, a]}]\ndefaultLdflags: -s",
}

// fuzzFile puts any text into one file of a sound project. A Dockerfile beside it must still be read.
func fuzzFile(f *testing.F, name string, seeds ...string) {
	dir := testfiles.Write(f, sound)
	testfiles.WriteInto(f, dir, map[string]string{"Containerfile": "FROM golang\nRUN " + buildsOp})
	for _, seed := range append(seeds, sound[name], "", "\ufeff\x00\r\n") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		testfiles.WriteInto(t, dir, map[string]string{name: text})
		for _, recipe := range around(t, dir).Survey().Recipes {
			if recipe.Dockerfile == dir+"/Containerfile" && recipe.Programs["/op"].Dir == dir+"/cmd/op" {
				return
			}
		}
		t.Error("the file beside it was not read")
	})
}

var oddCommands = []string{
	"echo ${A@L} ${A@U} ${A@u} ${A@P} ${A@A} ${A@a} ${A@K}", `read -d $'\0' a`, `A=$'\0\x\u'; echo ${A@Q} ${A@E}`, "echo ${A:1:-9} ${!A} ${A[1/0]} $((2**-1)) ${A^^[z-a]}",
	"ls !(a) <(b) {1..999999999} ~a", "declare -A a=([b]=c); for ((;;)); do :; done", "go build -o; docker build -f; ko build; make -C; cd; ./build.sh",
}

func inEach(format string, commands []string) (texts []string) {
	for _, command := range commands {
		texts = append(texts, fmt.Sprintf(format, command))
	}
	return texts
}

func FuzzScript(f *testing.F) { fuzzFile(f, "build.sh", oddCommands...) }

func FuzzWorkflow(f *testing.F) {
	fuzzFile(f, workflowName, inEach("jobs: {a: {steps: [{run: %q}]}}", oddCommands)...)
}

func FuzzDockerfile(f *testing.F) {
	fuzzFile(f, "Dockerfile", append(inEach("FROM a\nRUN %[1]s\nCMD %[1]s\nENV A=\"%[1]s\"", oddCommands),
		"# escape=`\nFROM a AS a\nCOPY --from=a . .\nCOPY --from=9 [\"\", \"\"]\nCMD []\nENTRYPOINT [\"\"]\nADD <<A b\nA\nONBUILD RUN a\nCOPY\nFROM")...)
}

func FuzzMakefile(f *testing.F) {
	fuzzFile(f, "Makefile", "include Makefile\nA = $(A)$(A)\na: a\n\t$(A) $${A@L}", "else\nendif\nifeq\ndefine\n$(\n: :\n\t$(call)$(if ,")
}

func FuzzGoreleaser(f *testing.F) {
	fuzzFile(f, ".goreleaser.yaml", "builds: [~, {env: [=], main: ./...}]")
}

func FuzzKo(f *testing.F) { fuzzFile(f, ".ko.yaml", "builds: &a [*a]") }

// Without their bounds, these overflow the stack or take gigabytes.
func TestTextThatMultipliesLeavesTheRestToBeRead(t *testing.T) {
	long := "A=" + strings.Repeat("a", 30_000) + "\n"
	for name, file := range map[string][2]string{
		"nested brackets":            {"build.sh", "echo $((" + strings.Repeat("(", 900_000)},
		"nested commands":            {"build.sh", strings.Repeat("$(", 500_000)},
		"nested replacements":        {"build.sh", long + "echo ${A//a/${A//a/$A}}"},
		"a long value, many times":   {"build.sh", long + "echo " + strings.Repeat("$A", 40_000)},
		"replacements in an image":   {"Dockerfile", "FROM a\nENV " + long + "ENV B=${A//a/${A//a/$A}}"},
		"nested defaults":            {"Dockerfile", "FROM a\nENV B=" + strings.Repeat(strings.Repeat("${a:-", 10_000)+"\\\n", 19) + "b"},
		"rules that need each other": {"Makefile", strings.Repeat("a: a\n", 50_000)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testfiles.Write(t, sound)
			testfiles.WriteInto(t, dir, map[string]string{file[0]: file[1]})
			programs := around(t, dir).Survey().Programs
			if len(programs) == 0 || programs[len(programs)-1].SaidBy != dir+"/.goreleaser.yaml" {
				t.Errorf("got %v", programs)
			}
		})
	}
}

func chainedStages(t testing.TB, count int) *Project {
	var text strings.Builder
	text.WriteString("FROM golang AS s0\nCOPY . .\nENTRYPOINT [\"/op\"]\nRUN " + buildsOp + "\n")
	for i := range count {
		fmt.Fprintf(&text, "FROM s%d AS s%d\nENV V%[1]d=$V0.%[1]d\nCOPY data/a /f%[1]d\nRUN mkdir /d%[1]d\n", i, i+1)
	}
	dir := testfiles.Write(t, map[string]string{"go.mod": "module op", "cmd/op/main.go": "package main", "data/a": "", "Dockerfile": text.String()})
	return around(t, dir)
}

func TestChainedStagesInheritAllAndCostInProportion(t *testing.T) {
	allocations := func(count int) float64 {
		p := chainedStages(t, count)
		return testing.AllocsPerRun(1, func() {
			image := p.Survey().Recipes[0]
			if len(image.Programs) != 1 || len(image.Env) != count || len(image.Files) != count || len(image.Folders) != count || image.Env["V7"] != ".0.7" {
				t.Errorf("got %v", image)
			}
		})
	}
	if few, many := allocations(100), allocations(800); many > 9*few {
		t.Errorf("8 times the stages take %.0f times the allocations", many/few)
	}
}

func BenchmarkChainedStages(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			p := chainedStages(b, count)
			for b.Loop() {
				p.Survey()
			}
		})
	}
}

func TestStagesWithOneParentDoNotSeeEachOther(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"Dockerfile": "FROM x AS p\nENV A=1\nFROM p AS a\nENV A=2 B=$A\nFROM p AS b\nENV C=$A$B"})
	d := around(t, dir).readDockerfile(dir+"/Dockerfile", nil)
	if got := fmt.Sprint(d.stages[0].env.all(), d.stages[1].env.all(), d.stages[2].env.all()); got != "map[A:1] map[A:2 B:1] map[A:1 C:1]" {
		t.Errorf("got %s", got)
	}
}

// FuzzCommands reads no file, and so tries far more of the shell's syntax than FuzzScript does.
func FuzzCommands(f *testing.F) {
	for _, seed := range append(oddCommands, sound["build.sh"]) {
		f.Add(seed)
	}
	p := around(f, "")
	f.Fuzz(func(t *testing.T, script string) {
		env := map[string]string{"A": "b"}
		shell{project: p, effort: &effort{project: p}, found: &findings{}, dir: "/no/such/folder", env: env}.read(script)
		if len(env) != 1 || env["A"] != "b" {
			t.Errorf("the script changed its caller's variables: %v", env)
		}
	})
}
