package nodenet

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
)

// The node's ports for Expose lie below those of NodePort Services.
const firstPort, ports = 20000, 10000

// Expose returns an address on the control plane's node that leads to a pod's port, with no proxy in between.
func (n *Network) Expose(ctx context.Context, pod netip.AddrPort) (netip.AddrPort, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if err := n.findAddresses(ctx); err != nil {
		return netip.AddrPort{}, err
	}
	if port, isExposed := n.exposed[pod]; isExposed {
		return netip.AddrPortFrom(n.node, port), nil
	}
	if !pod.Addr().Is4() || len(n.exposed) > ports/2 {
		return netip.AddrPort{}, fmt.Errorf("the node has no port for %s", pod)
	}
	port := n.freePort()
	err := n.apply(ctx, n.Nodes[:1],
		"add chain "+table+" expose { type nat hook prerouting priority -110; }",
		fmt.Sprintf("add rule %s expose ip daddr %s tcp dport %d dnat to %s", table, n.node, port, pod))
	if err != nil {
		return netip.AddrPort{}, err
	}
	if n.exposed == nil {
		n.exposed = map[netip.AddrPort]uint16{}
	}
	n.exposed[pod] = port
	return netip.AddrPortFrom(n.node, port), nil
}

// freePort is random, since a kept node still tracks the last run's connections, and would send new ones to that run's pods.
func (n *Network) freePort() uint16 {
	taken := slices.Collect(maps.Values(n.exposed))
	for {
		if port := uint16(firstPort + rand.IntN(ports)); !slices.Contains(taken, port) {
			return port
		}
	}
}
