package source

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	kindversion "sigs.k8s.io/kind/pkg/cmd/kind/version"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
	"github.com/hookproof/hookproof/internal/platform/images"
)

//go:embed node
var nodeFiles embed.FS

func nodeKey(node images.Component) (string, error) {
	files, filesErr := treeKey(nodeFiles)
	binaries, binariesErr := kubernetesKey(node.Version)
	return cache.Key(files, binaries, kindversion.Version()), errors.Join(filesErr, binariesErr)
}

func (b Builder) node(ctx context.Context, node images.Component) (map[string]v1.Image, error) {
	binaries, version, err := b.kubernetes(ctx, node.Version)
	if err != nil {
		return nil, err
	}
	root, err := b.rootfs(ctx)
	if err != nil {
		return nil, err
	}
	controlPlane, pause, err := b.controlPlane(ctx, root, binaries, version)
	if err != nil {
		return nil, err
	}
	files, err := b.nodeOverlay(ctx)
	if err != nil {
		return nil, err
	}
	if err := configureContainerd(files, root, pause); err != nil {
		return nil, err
	}
	files["/kind/version"] = images.File{Content: []byte(version)}
	files["/kind/images.tar"] = images.File{Source: controlPlane}
	for _, program := range nodePrograms {
		files["/usr/bin/"+program] = images.File{Source: filepath.Join(binaries, program), Executable: true}
	}
	for _, unit := range []string{"kubelet", "containerd", "undo-mount-hacks", "import-images"} {
		files["/etc/systemd/system/multi-user.target.wants/"+unit+".service"] = images.File{Link: "../" + unit + ".service"}
	}
	debian, err := images.LayerFromTar(string(root))
	if err != nil {
		return nil, err
	}
	built, err := image(v1.Config{
		Env:        []string{"container=docker"},
		StopSignal: "SIGRTMIN+3",
		// The seal comes first: kind's entrypoint already looks a name up.
		Entrypoint: []string{"/usr/local/bin/seal", "/usr/local/bin/entrypoint", "/sbin/init"},
	}, files, debian)
	return map[string]v1.Image{node.Images[0]: built}, err
}

// nodeOverlay is the entrypoint, units and settings that kind's module ships, and then ours.
func (b Builder) nodeOverlay(ctx context.Context) (map[string]images.File, error) {
	kind, err := command.Command{
		Program: "go", Args: []string{"list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kind"}, Dir: filepath.Join(b.Offline, ".."),
	}.Run(ctx)
	if err != nil {
		return nil, err
	}
	ours, err := fs.Sub(nodeFiles, "node")
	if err != nil {
		return nil, err
	}
	files := map[string]images.File{}
	add := func(path string, content []byte) {
		// Neither a module nor an embedded file keeps its run bit.
		files["/"+path] = images.File{Content: content, Executable: strings.Contains(path, "/bin/")}
	}
	return files, errors.Join(eachFile(os.DirFS(filepath.Join(kind, "images", "base", "files")), add), eachFile(ours, add))
}

// configureContainerd fits kind's settings to a host that may not let a container raise its limits.
func configureContainerd(files map[string]images.File, root rootfs, pause string) error {
	const path = "/etc/containerd/config.toml"
	config := files[path].Content
	config = regexp.MustCompile(`sandbox_image = .*`).ReplaceAllLiteral(config, []byte(`sandbox_image = "`+pause+`"`))
	config = regexp.MustCompile(`restrict_oom_score_adj = .*`).ReplaceAllLiteral(config, []byte("restrict_oom_score_adj = true"))
	files[path] = images.File{Content: config}

	defaults, err := root.part("oci-spec.json")
	if err != nil {
		return err
	}
	var spec map[string]any
	if err := json.Unmarshal(defaults, &spec); err != nil {
		return err
	}
	process, _ := spec["process"].(map[string]any)
	delete(process, "rlimits")
	base, err := json.Marshal(spec)
	files["/etc/containerd/cri-base.json"] = images.File{Content: base}
	return err
}
