package clusters

import (
	"cmp"
	"strings"

	"github.com/BurntSushi/toml"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

// One control plane needs no leader election, and a lease lost on a busy machine would restart it.
// The data is thrown away, so etcd need not wait for the disk, and nobody else needs protecting from
// the controllers' requests. kind picks, of the two patches, the one
// for the kubeadm API that the Kubernetes version uses.
const (
	kubeadmV1beta3 = `apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
controllerManager: {extraArgs: {leader-elect: "false", kube-api-qps: "200", kube-api-burst: "400"}}
scheduler: {extraArgs: {leader-elect: "false"}}
etcd: {local: {extraArgs: {unsafe-no-fsync: "true"}}}
`
	kubeadmV1beta4 = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
controllerManager: {extraArgs: [{name: leader-elect, value: "false"}, {name: kube-api-qps, value: "200"}, {name: kube-api-burst, value: "400"}]}
scheduler: {extraArgs: [{name: leader-elect, value: "false"}]}
etcd: {local: {extraArgs: [{name: unsafe-no-fsync, value: "true"}]}}
`
)

// From 1.35 on the kubelet would refuse a host with cgroup v1.
const allowCgroupV1 = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failCgroupV1: false
`

// kind takes the control plane's taint off only where there is no other node.
const noTaints = `kind: InitConfiguration
nodeRegistration: {taints: []}
`

// sealProgram starts a source-built node.
const sealProgram = "/usr/local/bin/seal"

func isSealed(nodeEntrypoint string) bool { return strings.Contains(nodeEntrypoint, sealProgram) }

// kindConfig leaves kube-proxy in kind's own mode, since older kernels and Docker Desktops lack
// nftables. Only a source-built node needs that, whose kube-proxy has no iptables.
func kindConfig(nodeEntrypoint string, nodes int) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{KubeadmConfigPatches: []string{kubeadmV1beta3, kubeadmV1beta4, allowCgroupV1}}
	if isSealed(nodeEntrypoint) {
		config.Networking.KubeProxyMode = v1alpha4.NFTablesProxyMode
	}
	config.Nodes = []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}
	for len(config.Nodes) < nodes {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole})
	}
	if nodes > 1 {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, noTaints)
	}
	return config
}

// snapshotterIn reads containerd's configuration, in any of its versions. The snapshotter is not
// overlayfs on ZFS and on some rootless hosts, and ctr does not ask.
func snapshotterIn(config string) (string, error) {
	type section struct{ Snapshotter string }
	var parsed struct {
		Plugins struct {
			Images section                      `toml:"io.containerd.cri.v1.images"`
			CRI    struct{ Containerd section } `toml:"io.containerd.grpc.v1.cri"`
		}
	}
	_, err := toml.Decode(config, &parsed)
	return cmp.Or(parsed.Plugins.Images.Snapshotter, parsed.Plugins.CRI.Containerd.Snapshotter, "overlayfs"), err
}
