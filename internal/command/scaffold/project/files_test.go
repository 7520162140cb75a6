package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	if _, err := (command.Command{Program: "git", Args: args, Dir: dir}).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func around(t testing.TB, dir string) *Project {
	t.Helper()
	p, err := Around(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestNothingThatGitIgnoresIsRead(t *testing.T) {
	for name, repositories := range map[string][]string{"a repository": {"."}, "nested repositories": {".", "sub"}, "an unpacked release": nil} {
		t.Run(name, func(t *testing.T) {
			dir := testfiles.Write(t, map[string]string{
				"go.mod": "module op", ".gitignore": "# mine\r\n.env\r\n/cache/\r\n*.mk\r\n!kept.mk\r\n", ".env": "x", "cache/mod/Dockerfile": "x", "local.mk": "x",
				"kept.mk": "x", "sub/.gitignore": "own.sh", "sub/own.sh": "x", "sub/a b.sh": "x", "vendor/a/kept.mk": "x", "../outside.sh": "x",
			})
			for link, target := range map[string]string{"to-env": ".env", "to-cache": "cache", "to-outside": "../outside.sh", "to-kept": "kept.mk"} {
				if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
					t.Fatal(err)
				}
			}
			for _, repository := range repositories {
				git(t, dir, "init", repository)
			}
			p := around(t, dir)
			if want := []string{".gitignore", "go.mod", "kept.mk", "sub/.gitignore", "sub/a b.sh"}; !slices.Equal(p.listed.own, want) {
				t.Errorf("listed %q", p.listed.own)
			}
			for file, want := range map[string]string{
				"kept.mk": "x", "to-kept": "x", "vendor/a/kept.mk": "x",
				".env": "", "local.mk": "", "sub/own.sh": "", "to-env": "", "to-cache/mod/Dockerfile": "", "to-outside": "", "../outside.sh": "",
			} {
				if got := p.read(filepath.Join(dir, file)); got != want {
					t.Errorf("%s reads as %q", file, got)
				}
			}
		})
	}
}

func TestTooManyFilesAreRefusedAndIgnoredOnesDoNotCount(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{".gitignore": "cache", "a": "", "cache/a": "", "cache/b": "", "vendor/a": ""})
	git(t, dir, "init")
	if _, err := list(t.Context(), dir, 2); err != nil {
		t.Error(err)
	}
	if _, err := list(t.Context(), dir, 1); err == nil || !strings.Contains(err.Error(), "more than 1 files") {
		t.Errorf("got %v", err)
	}
}

func TestARepositoryThatGitCannotReadIsRefused(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{".git": "gitdir: gone"})
	if _, err := Around(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "git is needed") {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptEndsTheReading(t *testing.T) {
	dir := testfiles.Write(t, map[string]string{"Dockerfile": "FROM scratch"})
	ctx, cancel := context.WithCancel(t.Context())
	p, err := Around(ctx, dir)
	cancel()
	if err != nil || len(p.Survey().Recipes) > 0 {
		t.Errorf("the survey went on, or %v", err)
	}
	if _, err := Around(ctx, dir); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
