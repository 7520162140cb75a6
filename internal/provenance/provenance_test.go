package provenance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/command"
	"github.com/hookproof/hookproof/internal/testfiles"
)

func TestOnlyTheHarnesssOwnFilesLeaveATreeClean(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"s.yaml": ""})
	for _, line := range []string{"init", "config status.showUntrackedFiles no", "add .", "-c user.name=a -c user.email=a@a.test -c commit.gpgsign=false commit -m a"} {
		if _, err := (command.Command{Program: "git", Args: strings.Fields(line), Dir: dir}).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		file  string
		dirty bool
	}{{"artifacts/s/report.json", false}, {"templates/new.yaml", true}} {
		testfiles.WriteInto(t, dir, map[string]string{step.file: "a"})
		if commit, dirty := Of(t.Context(), filepath.Join(dir, "s.yaml"), filepath.Join(dir, "artifacts")); commit == "" || dirty != step.dirty {
			t.Errorf("with %s: got %q and %t", step.file, commit, dirty)
		}
	}
}
