package images

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/hookproof/hookproof/internal/host/command"
)

// TwinFile is the one that is added to a twin's main package. It serves /meta and /counters, as runtime/coverage writes them.
const TwinFile = "zz_hookproof_twin.go"

// TwinAddresses are on the pod's loopback. Each twin in a pod takes the first that is free.
var TwinAddresses = []string{"127.0.0.1:29471", "127.0.0.1:29472", "127.0.0.1:29473", "127.0.0.1:29474"}

//go:embed twin_agent.txt
var twinAgent string

// twinSuffix ends the name of the folder that a twin is built in.
const twinSuffix = "-twin-source"

// WithoutTwinFolder turns a path in a twin's stack trace into one within the user's source.
func WithoutTwinFolder(path string) string {
	if _, within, isTwins := strings.Cut(path, twinSuffix+"/"); isTwins {
		return within
	}
	return path
}

// buildTwin compiles a program with coverage of its own module, so that its compiled dependencies are reused.
// Go covers no file of an overlay, so the added one goes into a tree of links to the user's source.
func buildTwin(ctx context.Context, dir, arch, output, ldflags, tags string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	root, copies, err := twinSource(ctx, dir, arch, tags)
	if err != nil {
		return err
	}
	// The place is the same each time, since it is part of the key in Go's build cache.
	tree := output + twinSuffix
	if err := os.RemoveAll(tree); err != nil {
		return err
	}
	if err := mirror(root, tree, append(copies, dir)); err != nil {
		return err
	}
	main := filepath.Join(tree, strings.TrimPrefix(dir, root))
	added, err := os.OpenFile(filepath.Join(main, TwinFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // never through a link
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(added, twinAgent, TwinAddresses)
	if err := errors.Join(err, added.Close()); err != nil {
		return err
	}
	err = GoBuild(ctx, main, arch, output, ldflags, "-cover", "-covermode=atomic", "-tags="+tags, ".")
	return errors.Join(err, os.RemoveAll(tree))
}

// twinSource returns the folder that has all of a program's local source, and the files that must be
// copies: those that go might write to, and those that it embeds, which it does not do through a link.
func twinSource(ctx context.Context, dir, arch, tags string) (root string, copies []string, err error) {
	run := func(args ...string) (string, error) {
		return command.Command{Program: "go", Args: args, Dir: dir, Env: goEnv(arch)}.Run(ctx)
	}
	listed, err := run("list", "-deps", "-tags="+tags, "-json=Dir,EmbedFiles", ".")
	if err != nil {
		return "", nil, err
	}
	for stream := json.NewDecoder(strings.NewReader(listed)); stream.More(); {
		var pkg struct {
			Dir        string
			EmbedFiles []string
		}
		if err := stream.Decode(&pkg); err != nil {
			return "", nil, err
		}
		for _, name := range pkg.EmbedFiles {
			copies = append(copies, filepath.Join(pkg.Dir, name))
		}
	}
	files, err := run("env", "GOMOD", "GOWORK")
	if err != nil {
		return "", nil, err
	}
	root = dir
	for _, file := range slices.DeleteFunc(strings.Split(files, "\n"), func(file string) bool { return !filepath.IsAbs(file) }) {
		folders, err := localFolders(file)
		if err != nil {
			return "", nil, err
		}
		for _, folder := range folders {
			for !isWithin(folder, root) {
				root = filepath.Dir(root)
			}
		}
		copies = append(copies, file, file+".sum", strings.TrimSuffix(file, ".mod")+".sum")
	}
	return root, copies, nil
}

// localFolders lists that of a go.mod or go.work, and those that the file names by a relative path.
func localFolders(file string) ([]string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	// Unlike the strict readers, this one keeps the words of directives that a later Go has added.
	parsed, err := modfile.ParseLax(file, text, nil)
	if err != nil {
		return nil, err
	}
	var lines []*modfile.Line
	for _, statement := range parsed.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			lines = append(lines, statement)
		case *modfile.LineBlock:
			lines = append(lines, statement.Line...)
		}
	}
	folders := []string{filepath.Dir(file)}
	for _, line := range lines {
		if last := strings.Trim(line.Token[len(line.Token)-1], `"`); strings.HasPrefix(last, ".") {
			folders = append(folders, filepath.Join(filepath.Dir(file), last))
		}
	}
	return folders, nil
}

func isWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// mirror makes target a link to source, unless a path that must be real is or lies in it.
func mirror(source, target string, reals []string) error {
	if !slices.ContainsFunc(reals, func(path string) bool { return isWithin(path, source) }) {
		return os.Symlink(source, target)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		content, err := os.ReadFile(source)
		return errors.Join(err, os.WriteFile(target, content, 0o600))
	}
	entries, err := os.ReadDir(source)
	if err := errors.Join(err, os.Mkdir(target, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := mirror(filepath.Join(source, entry.Name()), filepath.Join(target, entry.Name()), reals); err != nil {
			return err
		}
	}
	return nil
}
