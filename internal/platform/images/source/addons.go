package source

import (
	"context"
	"path"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/hookproof/hookproof/internal/platform/images"
)

// olm lays its two images out as the published ones are.
func (b Builder) olm(ctx context.Context, _ images.Component) (map[string]v1.Image, error) {
	root, err := b.rootfs(ctx)
	if err != nil {
		return nil, err
	}
	busybox, err := root.part("busybox")
	if err != nil {
		return nil, err
	}
	files := map[string]images.File{"/bin/cp": {Content: busybox, Executable: true}}
	for _, pkg := range []string{"cmd/olm", "cmd/catalog", "util/cpb"} {
		name := path.Base(pkg)
		if files["/bin/"+name], err = b.compile(ctx, name, "github.com/operator-framework/operator-lifecycle-manager/"+pkg); err != nil {
			return nil, err
		}
	}
	olm, err := image(v1.Config{User: "1001"}, files)
	if err != nil {
		return nil, err
	}
	program, err := b.compile(ctx, "opm", "github.com/operator-framework/operator-registry/cmd/opm")
	if err != nil {
		return nil, err
	}
	opm, err := image(v1.Config{User: "1001", Entrypoint: []string{"/bin/opm"}}, map[string]images.File{"/bin/opm": program})
	return map[string]v1.Image{images.OLMImage: olm, images.OPMImage: opm}, err
}

// certManager makes three images that share one layer and differ in their entrypoints.
func (b Builder) certManager(ctx context.Context, _ images.Component) (map[string]v1.Image, error) {
	program, err := b.compile(ctx, "cert-manager", "./cert-manager")
	if err != nil {
		return nil, err
	}
	built := map[string]v1.Image{}
	for reference, component := range map[string]string{
		images.CertManagerControllerImage: "controller",
		images.CertManagerInjectorImage:   "cainjector",
		images.CertManagerWebhookImage:    "webhook",
	} {
		config := v1.Config{User: "1000", Entrypoint: []string{"/cert-manager", component}}
		if built[reference], err = image(config, map[string]images.File{"/cert-manager": program}); err != nil {
			return nil, err
		}
	}
	return built, nil
}
