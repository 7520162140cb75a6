package clusters

import (
	"testing"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

func TestOnlyASourceBuiltNodeGetsNFTables(t *testing.T) {
	for entrypoint, want := range map[string]v1alpha4.ProxyMode{
		"[/usr/local/bin/entrypoint /sbin/init]":                     "",
		"[/usr/local/bin/seal /usr/local/bin/entrypoint /sbin/init]": v1alpha4.NFTablesProxyMode,
	} {
		if got := kindConfig(entrypoint, 1).Networking.KubeProxyMode; got != want {
			t.Errorf("%s: got %q", entrypoint, got)
		}
	}
}

func TestTheSnapshotterIsTheKubeletsInEachVersionOfTheConfiguration(t *testing.T) {
	for config, want := range map[string]string{
		"version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".containerd]\nsnapshotter = \"native\"":                                           "native",
		"version = 3\n[plugins.'io.containerd.cri.v1.images']\nsnapshotter = 'fuse-overlayfs'\n[plugins.'io.containerd.a']\nsnapshotter = ''": "fuse-overlayfs",
		"version = 2": "overlayfs",
	} {
		if got, err := snapshotterIn(config); err != nil || got != want {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}
