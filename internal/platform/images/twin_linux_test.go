package images

import (
	"bufio"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/hookproof/hookproof/internal/model/cover"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// The toy embeds a folder, has a module beside its own, and has a name that an import might take.
var toy = map[string]string{
	"toy/go.mod":                "module example.com/toy\n\ngo 1.21\n\nrequire example.com/lib v0.0.0\n\nreplace example.com/lib => ../lib\n",
	"toy/cmd/toy/texts/one.txt": "one",
	"toy/cmd/toy/main.go": `package main

import (
	"embed"
	"fmt"

	"example.com/lib"
	"example.com/toy/internal/rule"
)

//go:embed texts
var http embed.FS

func main() {
	for n := 0; ; fmt.Scan(&n) {
		fmt.Println(rule.Judge(lib.Same(n)))
	}
}
`,
	"toy/internal/rule/rule.go": "package rule\n\nfunc Judge(n int) bool {\n\tif n > 10 {\n\t\treturn false\n\t}\n\treturn true\n}\n",
	"lib/go.mod":                "module example.com/lib\n\ngo 1.21\n",
	"lib/lib.go":                "package lib\n\nfunc Same(n int) int { return n }\n",
}

func TestTwinServesTheCoverageOfItsOwnModule(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	usual := TwinAddresses
	TwinAddresses = []string{free.Addr().String()}
	t.Cleanup(func() { TwinAddresses = usual })
	source, output := testfiles.Write(t, toy), filepath.Join(t.TempDir(), "program")
	check(buildTwin(t.Context(), filepath.Join(source, "toy/cmd/toy"), runtime.GOARCH, output, "", ""))
	check(fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(filepath.Join(source, name)); !entry.IsDir() && string(content) != toy[name] {
			t.Errorf("the build wrote %s", name)
		}
		return err
	}))

	check(free.Close())
	program := exec.CommandContext(t.Context(), output)
	input, err := program.StdinPipe()
	check(err)
	printed, err := program.StdoutPipe()
	check(err)
	check(program.Start())
	t.Cleanup(func() { _ = program.Wait() }) // the context kills it
	answers := bufio.NewScanner(printed)
	answers.Scan()
	get := func(path string) []byte {
		response, err := http.Get("http://" + TwinAddresses[0] + path)
		check(err)
		defer response.Body.Close()
		data, err := io.ReadAll(response.Body)
		check(err)
		return data
	}
	meta := get("/meta")
	decoded, err := cover.ParseMeta(meta)
	check(err)
	if slices.ContainsFunc(decoded.Blocks(), func(block cover.Block) bool { return block.Function == "Same" }) {
		t.Error("a dependency is covered")
	}
	denial := cover.Block{File: "example.com/toy/internal/rule/rule.go", Function: "Judge", StartLine: 4, StartColumn: 12, EndLine: 6, EndColumn: 3, Statements: 1}
	for want := range 3 {
		counts, err := decoded.ParseCounters(get("/counters"))
		if err != nil || counts[denial] != want {
			t.Errorf("wanted the denial %d times, and got %v, %v", want, counts, err)
		}
		_, err = io.WriteString(input, "11\n")
		check(err)
		answers.Scan()
	}

	const footer = 16
	counters := get("/counters")
	for length := range len(counters) - footer {
		if _, err := decoded.ParseCounters(counters[:length]); err == nil {
			t.Errorf("the first %d bytes of the counters were taken for all", length)
		}
	}
	if _, err := cover.ParseMeta(meta[:len(meta)/2]); err == nil {
		t.Error("half of the description was taken for all")
	}
}
