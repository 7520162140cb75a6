package suite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/provenance"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Load makes a plan for each scenario on each Kubernetes version. A scenario is given as a file, as
// a name in ./scenarios, or as all of those. StatusOf tells whose fault an error is.
func Load(ctx context.Context, arguments []string, options Options) ([]*Plan, error) {
	files, err := FindScenarios(arguments)
	if err != nil {
		return nil, err
	}
	versions := Versions(options.Kubernetes)
	switch {
	case options.Kubeconfig != "" && (options.Kubernetes != "" || options.Keep):
		return nil, errors.New("--k8s and --keep are for hookproof's own clusters, and not for --kubeconfig")
	case options.Kubeconfig == "" && (options.Registry != "" || options.Disrupt):
		return nil, errors.New("--registry and --disrupt need --kubeconfig FILE")
	case options.Repeat > 1 && options.Keep:
		return nil, errors.New("--repeat makes a fresh cluster each time, so it cannot be used with --keep")
	}
	var scenarios []*scenario.Scenario
	var loadedAt []provenance.State
	for _, file := range files {
		loadedAt = append(loadedAt, options.repositoryOf(file).State(ctx))
		loaded, err := scenario.Load(file)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, loaded)
	}
	var plans []*Plan
	shared, folders := &builder.Builder{}, map[string]bool{}
	// Round by round, so that whatever else goes on on the machine meets all scenarios alike.
	for round := range max(options.Repeat, 1) {
		for _, kubernetes := range versions {
			for i, loaded := range scenarios {
				options.Kubernetes = kubernetes
				plan, err := NewPlan(ctx, loaded, options)
				if err != nil {
					return nil, err
				}
				plan.builder = shared
				plan.source = loadedAt[i].Until(plan.source)
				if len(versions) > 1 {
					plan.Cell += "-" + kubernetes
				}
				if options.Repeat > 1 {
					plan.Cell += fmt.Sprintf("-run%d", round+1)
				}
				if folders[plan.Cell] {
					return nil, fmt.Errorf("%s: a second scenario named %s, whose reports would replace the first one's", loaded.Position("name"), loaded.Name)
				}
				plans = append(plans, plan)
				folders[plan.Cell] = true
			}
		}
	}
	return plans, nil
}

// Versions reads a list of Kubernetes minor versions, separated by commas or spaces.
func Versions(list string) (versions []string) {
	for _, version := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		versions = lists.With(versions, strings.TrimPrefix(version, "v"))
	}
	if len(versions) == 0 {
		return []string{images.DefaultKubernetes()}
	}
	return versions
}

// ExecuteAll runs the plans, so many at a time within a limit of clusters, and calls done for each as it ends.
// One's failure does not stop the others. Side by side, each prints all its lines when it ends.
func ExecuteAll(ctx context.Context, plans []*Plan, parallel, limit int, out io.Writer, done func(*Plan, Result)) {
	// Before any starts, so that no cell keeps an earlier run's pass if this one is killed.
	for _, plan := range plans {
		_ = plan.newOutput(io.Discard).writeFirst(plan.newReport()) // its own run tries again, and reports
	}
	parallel, clustersEach := shares(limit, parallel, len(plans))
	var printing sync.Mutex
	var runs errgroup.Group
	runs.SetLimit(parallel)
	for _, plan := range plans {
		runs.Go(func() error {
			var held bytes.Buffer
			own := out
			if parallel > 1 {
				printing.Lock()
				_, _ = fmt.Fprintf(out, "%s: started\n", plan.Cell) // there is nowhere to report a failure to print
				printing.Unlock()
				own = &held
			}
			var result Result
			if parts := plan.partsWithin(clustersEach); parts > 1 {
				result = plan.executeSplit(ctx, own, parts)
			} else {
				result = plan.Execute(ctx, own)
			}
			printing.Lock()
			defer printing.Unlock()
			_, _ = held.WriteTo(out)
			done(plan, result)
			return nil
		})
	}
	_ = runs.Wait() // none returns an error
}

// KnownScenarios lists the names in ./scenarios.
func KnownScenarios() []string {
	known, _ := filepath.Glob(filepath.Join("scenarios", "*.yaml")) // the pattern is sound
	return lists.Map(known, func(file string) string { return strings.TrimSuffix(filepath.Base(file), ".yaml") })
}

// FindScenarios returns the files that the arguments of Load stand for.
func FindScenarios(arguments []string) (files []string, err error) {
	names := KnownScenarios()
	fileOf := func(name string) string { return filepath.Join("scenarios", name+".yaml") }
	for _, argument := range arguments {
		info, statErr := os.Stat(argument)
		parts := strings.FieldsFunc(argument, func(r rune) bool { return r == ',' || r == ' ' })
		switch {
		case statErr == nil && !info.IsDir():
			files = append(files, argument)
		case slices.Contains(names, argument):
			files = append(files, fileOf(argument))
		case argument == "all" && len(names) > 0:
			files = append(files, lists.Map(names, fileOf)...)
		case len(parts) > 1 && (strings.Contains(argument, ",") || slices.Contains(names, parts[0])):
			listed, err := FindScenarios(parts)
			if err != nil {
				return nil, err
			}
			files = append(files, listed...)
		case filepath.Ext(argument) != "" || len(names) == 0:
			siblings, _ := filepath.Glob(filepath.Join(filepath.Dir(argument), "*.y*ml")) // none is fine
			return nil, cmp.Or(spelling.Unknown("scenario file", argument, siblings), statErr, fmt.Errorf("%s is a folder", argument))
		default:
			return nil, spelling.Unknown("scenario", argument, names)
		}
	}
	return files, nil
}
