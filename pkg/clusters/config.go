package clusters

import (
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

func kindConfig() *v1alpha4.Cluster {
	return &v1alpha4.Cluster{
		Networking:           v1alpha4.Networking{KubeProxyMode: v1alpha4.NFTablesProxyMode},
		KubeadmConfigPatches: []string{kubeadmV1beta3, kubeadmV1beta4},
	}
}
