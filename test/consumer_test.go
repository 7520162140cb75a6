package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

// consumer lays out testdata/consumer as a module of its own, and returns how to run go there.
func consumer(t *testing.T) func(args ...string) (string, error) {
	t.Helper()
	root, err := filepath.Abs("..")
	module, moduleErr := os.ReadFile("../go.mod")
	sums, sumsErr := os.ReadFile("../go.sum")
	dir := t.TempDir()
	if err := errors.Join(err, moduleErr, sumsErr, os.CopyFS(dir, os.DirFS("testdata/consumer"))); err != nil {
		t.Fatal(err)
	}
	// With this module's requirements, so that nothing is fetched or compiled anew.
	const self = "github.com/hookproof/hookproof"
	testfiles.WriteInto(t, dir, map[string]string{
		"go.mod": strings.Replace(string(module), self, "operator.test/consumer", 1) + fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", self, root),
		"go.sum": string(sums),
	})
	return func(args ...string) (string, error) {
		return command.Command{Program: "go", Args: args, Dir: dir, Env: []string{"CGO_ENABLED=0"}}.Run(t.Context())
	}
}

func TestAnotherModuleCanUseTheLibrary(t *testing.T) {
	run := consumer(t)
	if output, err := run("test", "-run", "TestOwn", "./..."); err != nil || !strings.HasPrefix(output, "ok") {
		t.Errorf("got %q and %v", output, err)
	}
	imported, err := run("list", "-deps", "./alone")
	if heavy := regexp.MustCompile(`helm\.sh|e2e-framework|operator-framework|internal/suite`).FindString(imported); err != nil || heavy != "" {
		t.Errorf("pkg/assert and pkg/clusters bring in %q: %v", heavy, err)
	}
}
