package images

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// Source is where the platform's images come from.
type Source string

// The values of HOOKPROOF_IMAGES.
const (
	Auto        Source = "auto"
	Upstream    Source = "upstream"
	SourceBuilt Source = "source"
)

// Provider supplies the platform's images.
type Provider struct {
	Source Source
	Mirror string // stands in for every registry, if set
	Arch   string
}

// ProviderFromEnvironment reads HOOKPROOF_IMAGES and HOOKPROOF_MIRROR. The caller sets Arch.
func ProviderFromEnvironment() (Provider, error) {
	provider := Provider{Source: Source(os.Getenv("HOOKPROOF_IMAGES")), Mirror: os.Getenv("HOOKPROOF_MIRROR")}
	switch provider.Source {
	case "":
		provider.Source = Auto
	case Auto, Upstream, SourceBuilt:
	default:
		return Provider{}, fmt.Errorf("HOOKPROOF_IMAGES is %q; it must be auto, upstream or source", provider.Source)
	}
	return provider, nil
}

// Resolve settles auto for a whole run: source-built archives if all are there, else upstream.
func (p Provider) Resolve(components ...Component) Provider {
	if p.Source != Auto {
		return p
	}
	p.Source = SourceBuilt
	if slices.ContainsFunc(components, func(component Component) bool { return !p.Has(SourceBuilt, component) }) {
		p.Source = Upstream
	}
	return p
}

// Has reports whether the cache holds a component from a source.
func (p Provider) Has(source Source, component Component) bool {
	slot, err := SlotFor(source, component, p.Arch)
	if err != nil {
		return false
	}
	_, _, found := slot.Find()
	return found
}

// Archive returns a component's archive from the resolved source, pulling it if need be.
func (p Provider) Archive(ctx context.Context, component Component) (Archive, error) {
	slot, err := SlotFor(p.Source, component, p.Arch)
	if err != nil {
		return Archive{}, err
	}
	if p.Source == Upstream {
		return p.pull(ctx, slot)
	}
	archive, _, found := slot.Find()
	if !found {
		return Archive{}, fmt.Errorf("the source-built archive of %s %s is missing or damaged (%s.tar); run `make images` in a hookproof checkout, with the same K8S",
			component.Name, component.Version, slot.path)
	}
	return archive, nil
}

// NeedsSourceBuild reports whether a run will depend on source-built archives: because they are
// asked for or already in use, or because the node image cannot be pulled.
func (p Provider) NeedsSourceBuild(ctx context.Context, node Component) bool {
	if p.Source != Auto {
		return p.Source == SourceBuilt
	}
	return p.Has(SourceBuilt, node) || !p.Has(Upstream, node) && p.Reachable(ctx, node) != nil
}

// Availability says where a component would come from, without pulling it.
func (p Provider) Availability(ctx context.Context, component Component) (string, error) {
	if p.Source == SourceBuilt {
		_, err := p.Archive(ctx, component)
		return "built from source", err
	}
	if p.Has(Upstream, component) {
		return "pulled", nil
	}
	if err := p.Reachable(ctx, component); err != nil {
		return "", fmt.Errorf("%w\n%s", err, pullRemedy)
	}
	return "to be pulled from " + p.PullReference(component.Images[0]), nil
}
