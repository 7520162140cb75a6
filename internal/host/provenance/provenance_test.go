package provenance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestOnlyTheHarnesssOwnFilesLeaveATreeClean(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"s.yaml": ""})
	for _, line := range []string{"init", "config status.showUntrackedFiles no", "add .", "-c user.name=a -c user.email=a@a.test -c commit.gpgsign=false commit -m a"} {
		if _, err := (command.Command{Program: "git", Args: strings.Fields(line), Dir: dir}).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	repository := Holding(filepath.Join(dir, "s.yaml"), filepath.Join(dir, "artifacts"))
	for _, step := range []struct {
		file  string
		dirty bool
	}{{"artifacts/s/report.json", false}, {"templates/new.yaml", true}} {
		testfiles.WriteInto(t, dir, map[string]string{step.file: "a"})
		if got := repository.State(t.Context()); got.Commit == "" || got.Dirty != step.dirty {
			t.Errorf("with %s: got %+v", step.file, got)
		}
	}
	for folder, want := range map[string]bool{dir: true, filepath.Join(dir, "templates"): false, t.TempDir(): false} {
		if got := repository.Tracks(t.Context(), folder); got != want {
			t.Errorf("tracks %s: got %t", folder, got)
		}
	}
}

func TestFilesAreCleanOnlyIfBothLooksAgree(t *testing.T) {
	clean, dirty := State{Commit: "a"}, State{Commit: "a", Dirty: true}
	for _, test := range []struct{ before, after, want State }{
		{clean, clean, clean}, {clean, dirty, dirty}, {dirty, clean, dirty}, {dirty, dirty, dirty}, {clean, State{Commit: "b"}, dirty}, {},
	} {
		if got := test.before.Until(test.after); got != test.want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
