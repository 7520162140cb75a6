package cases

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/spelling"
	"github.com/hookproof/hookproof/internal/yamlfile"
)

// MaxCases is the limit for one scenario.
const MaxCases = 10_000

// Load reads the cases in files, and in folders at any depth.
func Load(paths []string) ([]*Case, error) {
	var loaded []*Case
	for _, path := range paths {
		files, err := manifestsIn(path)
		if err != nil {
			return nil, err
		}
		before := len(loaded)
		for _, file := range files {
			if loaded, err = appendFile(loaded, file); err != nil {
				return nil, err
			}
		}
		if len(loaded) == before {
			return nil, fmt.Errorf("%s holds no case", path)
		}
	}
	return loaded, linkUpdates(loaded)
}

func manifestsIn(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		extension := filepath.Ext(name)
		// A kubebuilder project keeps a kustomization among its samples.
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) &&
			entry.Name() != "kustomization"+extension && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

func appendFile(loaded []*Case, file string) ([]*Case, error) {
	documents, err := yamlfile.Read(file)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		items := []yamlfile.Document{document}
		if document.At("kind").Node.Value == "List" {
			items = nil
			for _, node := range document.At("items").Node.Content {
				items = append(items, yamlfile.Document{File: file, Node: node})
			}
		}
		for _, item := range items {
			if len(loaded) == MaxCases {
				return nil, item.Errorf("more than the limit of %d cases", MaxCases)
			}
			parsed, err := parse(item)
			if err != nil {
				return nil, err
			}
			loaded = append(loaded, parsed)
		}
	}
	return loaded, nil
}

func linkUpdates(loaded []*Case) error {
	bases := map[string][]*Case{}
	for _, c := range loaded {
		if c.updateOf == "" && c.Expect == Accepted {
			bases[c.String()] = append(bases[c.String()], c)
		}
	}
	for _, c := range loaded {
		if c.updateOf == "" {
			continue
		}
		name := c.Object.GetKind() + "/" + c.updateOf
		switch found := bases[name]; len(found) {
		case 0:
			return fmt.Errorf("%s: %w", c.Position, spelling.Unknown("accepted case", name, slices.Sorted(maps.Keys(bases))))
		case 1:
			c.Base = found[0]
		default:
			return fmt.Errorf("%s: two cases are named %s, at %s and %s", c.Position, name, found[0].Position, found[1].Position)
		}
	}
	return nil
}
