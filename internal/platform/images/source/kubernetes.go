package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/host/command"
)

const binariesVariable = "HOOKPROOF_KUBERNETES_BIN"

var (
	condaVersions = map[string]string{"1.32": "1.32.3", "1.33": "1.33.4", "1.34": "1.34.3"}

	nodePrograms         = []string{"kubeadm", "kubelet", "kubectl"}
	controlPlanePrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"}
)

// kubernetesKey identifies the binaries without fetching them or reading their 500 MB.
func kubernetesKey(minor string) (string, error) {
	dir := os.Getenv(binariesVariable)
	if dir == "" {
		if condaVersions[minor] == "" {
			return "", fmt.Errorf("no conda-forge build of Kubernetes %s is pinned; set %s to a folder with its binaries", minor, binariesVariable)
		}
		return condaVersions[minor], nil
	}
	var inputs []string
	for _, program := range slices.Concat(nodePrograms, controlPlanePrograms) {
		info, err := os.Stat(filepath.Join(dir, program))
		if err != nil {
			return "", fmt.Errorf("%s: %w", binariesVariable, err)
		}
		inputs = append(inputs, fmt.Sprint(program, info.Size(), info.ModTime().UnixNano()))
	}
	return cache.Key(inputs...), nil
}

// kubernetes returns a folder with the binaries, and their exact version.
func (b Builder) kubernetes(ctx context.Context, minor string) (dir, version string, err error) {
	if dir = os.Getenv(binariesVariable); dir == "" {
		if dir, err = b.fromConda(ctx, condaVersions[minor]); err != nil {
			return "", "", err
		}
	}
	if version, err = command.Run(ctx, filepath.Join(dir, "kubeadm"), "version", "--output=short"); err != nil {
		return "", "", err
	}
	if !strings.HasPrefix(version, "v"+minor+".") {
		return "", "", fmt.Errorf("%s holds Kubernetes %s, not %s", dir, version, minor)
	}
	return dir, version, nil
}

func (b Builder) fromConda(ctx context.Context, version string) (string, error) {
	prefix := filepath.Join(b.work, "kubernetes-"+version)
	if _, err := os.Stat(prefix); err == nil {
		return filepath.Join(prefix, "bin"), nil
	}
	b.Progress("fetching Kubernetes " + version)
	partial := prefix + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	_, err := command.Run(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", partial, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+version, "kubernetes-node="+version, "kubernetes-client="+version)
	if err != nil {
		return "", fmt.Errorf("%w\ninstall micromamba, or set %s to a folder with the Kubernetes server binaries", err, binariesVariable)
	}
	return filepath.Join(prefix, "bin"), os.Rename(partial, prefix)
}
