package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/hookproof/hookproof/internal/host/artifact"
	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/detach"
	"github.com/hookproof/hookproof/internal/model/redact"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// readWithDependencies returns the files of the last chart of a lineage, in which each depends on the
// next. What `helm dependency build` would put into the user's folder is only added to the result.
func readWithDependencies(ctx context.Context, helm sdk, lineage []string, values map[string]any, edits *install.Edits) (map[string][]byte, error) {
	location := lineage[len(lineage)-1]
	if slices.Index(lineage, location) < len(lineage)-1 {
		return nil, fmt.Errorf("the chart %s depends on itself", location)
	}
	loaded, err := loader.Load(location)
	if err != nil {
		return nil, fmt.Errorf("load the chart %s: %w", location, err)
	}
	if err := rereadValues(helm, loaded); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range loaded.Raw {
		files[file.Name] = file.Data
	}
	dropArtifacts(files)
	effective, err := chartutil.CoalesceValues(loaded, values)
	if err != nil {
		return nil, err
	}
	for _, dependency := range loaded.Metadata.Dependencies {
		folder := "charts/" + dependency.Name + "/"
		if action.CheckDependencies(loaded, []*chart.Dependency{dependency}) == nil || files[folder+"Chart.yaml"] != nil {
			continue
		}
		if !enabled(dependency, effective) {
			edits.Notef("went without the missing dependency %s, which is disabled", dependency.Name)
			continue
		}
		found, err := locate(ctx, location, dependency, loaded.Lock)
		if err != nil {
			return nil, fmt.Errorf("the dependency %s is not in %s: %w", dependency.Name, filepath.Join(location, "charts"), err)
		}
		own, _ := effective[cmp.Or(dependency.Alias, dependency.Name)].(map[string]any)
		added, err := readWithDependencies(ctx, helm, append(lineage, found), own, edits)
		if err != nil {
			return nil, err
		}
		for name, content := range added {
			files[folder+name] = content
		}
		edits.Notef("added the missing dependency %s", dependency.Name)
	}
	return files, nil
}

// dropArtifacts leaves out what runs have written inside the chart, or each would give it another digest.
func dropArtifacts(files map[string][]byte) {
	var diagnostics []string
	for name, content := range files {
		if !artifact.IsOurs(name, content) {
			continue
		}
		delete(files, name)
		if dir, base := filepath.Split(name); base == artifact.Report {
			diagnostics = append(diagnostics, dir+artifact.Diagnostics+"/")
		}
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		return slices.ContainsFunc(diagnostics, func(dir string) bool { return strings.HasPrefix(name, dir) })
	})
}

// enabled follows Helm: the first condition that names a boolean decides, and else any true tag outweighs false ones.
func enabled(dependency *chart.Dependency, values chartutil.Values) bool {
	for condition := range strings.SplitSeq(dependency.Condition, ",") {
		value, _ := values.PathValue(strings.TrimSpace(condition)) // one that is not set decides nothing
		if on, decides := value.(bool); decides {
			return on
		}
	}
	tags, _ := values["tags"].(map[string]any)
	tagged := func(on bool) bool {
		return slices.ContainsFunc(dependency.Tags, func(tag string) bool { return tags[tag] == on })
	}
	return tagged(true) || !tagged(false)
}

func locate(ctx context.Context, parent string, dependency *chart.Dependency, lock *chart.Lock) (string, error) {
	wanted := dependency.Version
	for i := 0; lock != nil && i < len(lock.Dependencies); i++ {
		if lock.Dependencies[i].Name == dependency.Name {
			wanted = lock.Dependencies[i].Version
		}
	}
	switch scheme, folder, _ := strings.Cut(dependency.Repository, "://"); scheme {
	case "file":
		if filepath.IsAbs(folder) {
			return folder, nil
		}
		return filepath.Join(parent, folder), nil
	case registry.OCIScheme:
		return fetch(ctx, "", strings.TrimSuffix(dependency.Repository, "/")+"/"+dependency.Name, wanted)
	case "http", "https":
		return fetch(ctx, dependency.Repository, dependency.Name, wanted)
	}
	return "", fmt.Errorf("its repository %q is not a URL; run `helm dependency build`", dependency.Repository)
}

// fetch downloads a chart from a repository, or with none from a URL, using Helm's own logins.
func fetch(ctx context.Context, repository, name, wanted string) (location string, err error) {
	settings := cli.New()
	if settings.RepositoryCache, err = cache.Dir("charts", cache.Key(repository, name)); err != nil {
		return "", install.Unavailable{Err: err}
	}
	address, err := url.Parse(cmp.Or(repository, name))
	if err != nil {
		return "", errors.New("the chart's address is no URL; a / or a # in a password must be percent-encoded") // its error would quote a part
	}
	call := action.NewInstall(&action.Configuration{})
	call.RepoURL, call.Version = repository, wanted
	options := []registry.ClientOption{registry.ClientOptCredentialsFile(settings.RegistryConfig), registry.ClientOptWriter(io.Discard)}
	// As container engines do, for a registry on this machine.
	call.PlainHTTP = address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	if call.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return "", err
	}
	call.SetRegistryClient(client)
	if location, err = detach.Call(ctx, func() (string, error) { return call.LocateChart(name, settings) }); err != nil {
		// Helm may quote the login without the address around it.
		text := fmt.Sprintf("fetch the chart %s: %v", strings.TrimSpace(name+" "+wanted), err)
		if _, rest, _ := strings.Cut(cmp.Or(repository, name), "://"); address.User != nil {
			text = strings.ReplaceAll(text, rest[:strings.LastIndex(rest, "@"+address.Host)+1], "")
		}
		return "", install.Unavailable{Err: errors.New(redact.Text(text))}
	} else if filepath.Dir(location) != settings.RepositoryCache {
		return "", fmt.Errorf("Helm would take %s in place of the repository's chart; run from another folder", location)
	}
	return location, nil
}
