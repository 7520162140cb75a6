package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/mitchellh/copystructure"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// source is a chart with its values and patches, read once so that every install is of the same files.
type source struct {
	chart   *chart.Chart      // only to be read: Helm changes the one that it is given
	files   map[string][]byte // with those of the dependencies that had to be fetched
	given   map[string]any
	secrets [][]byte
	patches []scenario.Patch
	schemas schemas // that were taken out of files
}

func load(ctx context.Context, helm sdk, spec scenario.Install, edits *install.Edits) (*source, error) {
	given, err := readValues(helm, spec.Helm)
	if err != nil {
		return nil, withoutValues(err)
	}
	location := spec.Helm.Chart
	if spec.Helm.IsRemote() {
		if location, err = fetch(ctx, spec.Helm.Repo, location, spec.Helm.Version); err != nil {
			return nil, err
		}
	}
	s := &source{given: given, secrets: redact.SecretsIn(given), patches: spec.Patches}
	if s.files, err = readWithDependencies(ctx, helm, []string{location}, given, edits); err != nil {
		return nil, withoutValues(err, s)
	}
	if s.chart, err = loadFiles(s.files); err != nil {
		return nil, err
	}
	if err := rereadValues(helm, s.chart); err != nil {
		return nil, withoutValues(err, s)
	}
	s.secrets = append(s.secrets, redact.SecretsIn(s.chart.Values)...)
	return s, nil
}

// values returns a copy, since Helm changes them too.
func (c command) values() map[string]any {
	values := copystructure.Must(copystructure.Copy(c.from.given)).(map[string]any)
	for name, text := range c.edits.Values() {
		_ = strvals.ParseLiteralInto(name+"="+text, values) // a name that leads nowhere sets nothing, and the install shows that
	}
	return values
}

// readValues merges the files, the inline values and the single ones. The later wins.
func readValues(helm sdk, spec *scenario.Helm) (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range spec.ValuesFiles {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		values, err := helm.parseValues(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		merged = chartutil.MergeTables(values, merged)
	}
	// Through Helm's own reader, so that inline values have the types that a file's have.
	text, err := json.Marshal(spec.Values)
	if err != nil {
		return nil, fmt.Errorf("values: put keys that are numbers or booleans in quotes: %w", err)
	}
	inline, err := chartutil.ReadValues(text)
	if err != nil {
		return nil, err
	}
	merged = chartutil.MergeTables(inline, merged)
	for i, assignment := range spec.Set {
		if strvals.ParseInto(assignment, merged) != nil { // its error would quote the value
			return nil, fmt.Errorf("item %d of set is not as for `helm --set`, such as a.b=c; a comma in a value needs a backslash", i+1)
		}
	}
	return merged, nil
}

func loadFiles(files map[string][]byte) (*chart.Chart, error) {
	var buffered []*loader.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: files[name]})
	}
	return loader.LoadFiles(buffered)
}

// rereadValues gives a chart and its dependencies the defaults that the chosen Helm would read from their files.
func rereadValues(helm sdk, c *chart.Chart) (err error) {
	for _, file := range c.Raw {
		if file.Name != chartutil.ValuesfileName {
			continue
		}
		if c.Values, err = helm.parseValues(file.Data); err != nil {
			return fmt.Errorf("%s of the chart %s: %w", file.Name, c.Name(), err)
		}
	}
	for _, dependency := range c.Dependencies() {
		if err := rereadValues(helm, dependency); err != nil {
			return err
		}
	}
	return nil
}
