// Package nodenet has rules on the nodes of a kind cluster, by which the host reaches a pod and a pod the host.
// They work only where the host is on the nodes' network, which Docker Desktop and rootless podman keep from it.
package nodenet

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/hookproof/hookproof/internal/platform/engine"
)

// ErrOutOfReach is the error of every rule where the host is not the nodes' gateway.
var ErrOutOfReach = errors.New("the container engine keeps the nodes' network from this host")

// Network is that of one cluster. It is safe for several goroutines.
type Network struct {
	Engine engine.Engine
	// Nodes are the names of the containers, the control plane's first.
	Nodes []string

	mutex sync.Mutex
	// node and host are the control plane's address and its gateway, once they are known.
	node, host netip.Addr
	exposed    map[netip.AddrPort]uint16
}

// table has all the rules. Its chains come just before kube-proxy's.
const table = "ip hookproof"

// Reset drops the rules that an earlier run has left on a kept cluster.
func (n *Network) Reset(ctx context.Context) {
	_ = n.apply(ctx, n.Nodes, "delete table "+table) // a node with no nft has no such rule
}

func (n *Network) apply(ctx context.Context, nodes []string, commands ...string) error {
	script := strings.Join(append([]string{"add table " + table}, commands...), "; ")
	for _, node := range nodes {
		if _, err := n.Engine.Run(ctx, "exec", "--privileged", node, "nft", script); err != nil {
			return err
		}
	}
	return nil
}

// findAddresses takes the node's only if this host is its gateway. Otherwise that address may be some other machine's.
func (n *Network) findAddresses(ctx context.Context) error {
	if n.node.IsValid() {
		return nil
	}
	text, err := n.Engine.Run(ctx, "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}} {{.Gateway}}{{end}}", n.Nodes[0])
	if err != nil {
		return err
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	n.node, n.host, err = withinReach(text, own)
	return err
}

// withinReach reads a node's address and its gateway.
func withinReach(text string, own []net.Addr) (node, host netip.Addr, _ error) {
	nodeText, gatewayText, _ := strings.Cut(text, " ")
	node, nodeErr := netip.ParseAddr(nodeText)
	host, hostErr := netip.ParseAddr(gatewayText)
	isGateway := func(address net.Addr) bool {
		prefix, err := netip.ParsePrefix(address.String())
		return err == nil && prefix.Addr() == host && prefix.Contains(node)
	}
	if nodeErr != nil || hostErr != nil || !slices.ContainsFunc(own, isGateway) {
		return netip.Addr{}, netip.Addr{}, ErrOutOfReach
	}
	return node, host, nil
}
