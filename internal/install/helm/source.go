package helm

import (
	"bytes"
	"encoding/json"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/cli/values"

	"github.com/hookproof/hookproof/internal/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// source is a chart with its values and patches.
type source scenario.Install

func (s source) load() (*chart.Chart, map[string]any, error) {
	loaded, err := loader.Load(s.Helm.Chart)
	if err != nil {
		return nil, nil, fmt.Errorf("load the chart %s: %w", s.Helm.Chart, err)
	}
	if err := action.CheckDependencies(loaded, loaded.Metadata.Dependencies); err != nil {
		return nil, nil, fmt.Errorf("%w; run `helm dependency build` in %s", err, s.Helm.Chart)
	}
	fromFiles, err := (&values.Options{ValueFiles: s.Helm.ValuesFiles}).MergeValues(nil)
	if err != nil || len(s.Helm.Values) == 0 {
		return loaded, fromFiles, err
	}
	// Through Helm's own reader, so that inline values have the types that a file's have.
	text, err := json.Marshal(s.Helm.Values)
	if err != nil {
		return nil, nil, fmt.Errorf("values: put keys that are numbers or booleans in quotes: %w", err)
	}
	inline, err := chartutil.ReadValues(text)
	return loaded, chartutil.MergeTables(inline, fromFiles), err
}

// Run makes a source Helm's post-renderer. Helm 3 does not show it the hooks.
func (s source) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	patched, err := install.Patch(rendered.Bytes(), s.Patches)
	return bytes.NewBuffer(patched), err
}
