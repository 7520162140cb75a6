package source

import (
	"os"
	"testing"

	"golang.org/x/mod/modfile"
)

// One differing indirect version makes Go compile client-go and all above it twice.
func TestBothModulesUseTheSameVersions(t *testing.T) {
	versions := map[string]string{}
	for _, path := range []string{"../../../../go.mod", "../../../../offline/go.mod"} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file, err := modfile.Parse(path, text, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, required := range file.Require {
			if other, shared := versions[required.Mod.Path]; shared && other != required.Mod.Version {
				t.Errorf("%s is %s in go.mod and %s in %s", required.Mod.Path, other, required.Mod.Version, path)
			}
			versions[required.Mod.Path] = required.Mod.Version
		}
	}
}
