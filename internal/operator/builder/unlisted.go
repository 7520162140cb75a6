package builder

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// Unlisted takes from the engine what the manifests name, the scenario does not, and the node cannot
// pull. A sealed node can pull nothing, so what is lacking there is said before one is started.
func (o *Orders) Unlisted(ctx context.Context, from engine.Engine, sealed bool) (local []Order, err error) {
	var lacking []use
	for _, use := range o.uses {
		isOnNode := strings.HasPrefix(use.written, "registry.k8s.io/pause:")
		isTaken := slices.ContainsFunc(local, func(taken Order) bool { return taken.Name == use.written })
		switch {
		case isOnNode, use.standIn != "", isTaken:
		case from.ArchOf(ctx, use.written) == from.Arch:
			if sealed || !images.IsPublished(ctx, use.written) {
				local = append(local, Order{Image: scenario.Image{Name: use.written, Local: use.written}})
			}
		case sealed:
			lacking = append(lacking, use)
		}
	}
	if !slices.ContainsFunc(lacking, o.needs) {
		return local, nil
	}
	text := fmt.Sprintf("a source-built node cannot pull, and %s lacks these for %s:", from.Name, from.Arch)
	for _, use := range lacking {
		text += fmt.Sprintf("\n  %s needs the image %s", use, use.written)
	}
	return nil, errors.New(text + "\nsay under `images` where each comes from" + o.orDrop(lacking) + standInsFor(lacking))
}

// Advise adds to the failure of a Dockerfile's build how the run can do without that image.
func (o *Orders) Advise(err error) error {
	var failed failure
	if !errors.As(err, &failed) || failed.image.Dockerfile == "" {
		return err
	}
	uses := slices.DeleteFunc(slices.Clone(o.uses), func(u use) bool { return u.standIn != failed.image.Name })
	if advice := o.orDrop(uses); advice != "" {
		return fmt.Errorf("%w\nif it cannot be built here, take it out of `images`, and load it into the engine%s", err, advice)
	}
	return fmt.Errorf("%w\nthe engine could not build %s; if it cannot be built here, give go, archive or local in place of dockerfile", err, failed.image.Dockerfile)
}

var aboutCertificates = regexp.MustCompile(`(?i)cert|tls|ca[-_]?bundle|openssl|secret-name|webhookconfiguration`)

// MakesCertificate reports whether an object is a Job, or a hook's Pod, that looks as if it makes the
// certificate or fills the bundles. Without it the webhook cannot work.
func MakesCertificate(object *unstructured.Unstructured) bool {
	phases := object.GetAnnotations()[install.HookAnnotation]
	runsOnce := object.GetKind() == "Job" || object.GetKind() == "Pod" && phases != ""
	setsUp := phases == "" || strings.Contains(phases, "-install") || strings.Contains(phases, "-upgrade")
	if !runsOnce || !setsUp {
		return false
	}
	return slices.ContainsFunc(objects.Containers(object), func(c objects.Container) bool {
		return aboutCertificates.MatchString(fmt.Sprint(object.GetName(), c["image"], c["command"], c["args"], c["env"]))
	})
}

// standInsFor asks for the images of the Jobs that make the certificate.
func standInsFor(lacking []use) (advice string) {
	asked := map[string]bool{}
	for _, u := range lacking {
		if MakesCertificate(u.object) && !asked[u.written] {
			asked[u.written] = true
			advice += fmt.Sprintf("\n%s looks as if it sets up the certificate, so keep it, and give its image a stand-in under `images`:\n"+
				"- {name: %q, go: ./its/source}   # or archive, dockerfile or local", u, u.written)
		}
	}
	return advice
}

// orDrop offers the patches that remove some containers, unless no operator would be left. It keeps what makes the certificate.
func (o *Orders) orDrop(lacking []use) string {
	lacking = slices.DeleteFunc(slices.Clone(lacking), func(u use) bool { return MakesCertificate(u.object) })
	if len(lacking) == 0 {
		return ""
	}
	isLacking := func(u use) bool {
		return slices.ContainsFunc(lacking, func(other use) bool { return other.object == u.object && other.written == u.written })
	}
	if !slices.ContainsFunc(o.uses, func(u use) bool { return !isLacking(u) && !u.isHook() }) {
		return ""
	}
	var patches []string
	for _, u := range lacking {
		line := fmt.Sprintf("{kind: %s, name: %q, patch: %q}", u.object.GetKind(), u.object.GetName(), dropping(u, isLacking))
		patches = lists.With(patches, line)
	}
	return ". If the operator can do without, turn that part off by a value, or add this under `install`:\npatches: [" + strings.Join(patches, ", ") + "]"
}

// dropping is the patch that removes an object's lacking containers, or the object if it has no other.
func dropping(u use, isLacking func(use) bool) string {
	var removals []string
	keepsOne := false
	for _, place := range slices.Backward(objects.ContainerPlaces(u.object)) { // so that no index moves
		if isLacking(use{object: u.object, written: place.Container.Text("image")}) {
			removals = append(removals, fmt.Sprintf("{op: remove, path: %s}", place.Pointer))
		} else {
			keepsOne = keepsOne || !place.IsInit
		}
	}
	if !keepsOne {
		return "$patch: delete"
	}
	return "[" + strings.Join(removals, ", ") + "]"
}
