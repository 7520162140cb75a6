package nodenet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// Divert leads the pods' new connections to a Service's address to a listener on this host, but for those of some spared pods.
// After undo, the connections that were diverted go on using the listener.
func (n *Network) Divert(ctx context.Context, service netip.AddrPort, spared []netip.Addr) (_ net.Listener, undo func(context.Context) error, err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if err := n.findAddresses(ctx); err != nil {
		return nil, nil, err
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(n.host, 0)))
	if err != nil {
		return nil, nil, err
	}
	here := netip.AddrPortFrom(n.host, uint16(listener.Addr().(*net.TCPAddr).Port))
	undo = func(ctx context.Context) error {
		return n.apply(ctx, n.Nodes, "flush chain "+table+" divert", "flush chain "+table+" divert-own")
	}
	// First, so that no pod is sent into a firewall.
	knock := fmt.Sprintf("</dev/tcp/%s/%d", here.Addr(), here.Port())
	if _, err := n.Engine.Run(ctx, "exec", n.Nodes[0], "timeout", "3", "bash", "-c", knock); err != nil {
		return nil, nil, errors.Join(errors.New("the node cannot connect to this host, as where a firewall is in the way"), listener.Close())
	}
	if err := n.apply(ctx, n.Nodes, divertRules(service, here, spared)...); err != nil {
		_ = undo(ctx) // some nodes may have the rules
		return nil, nil, errors.Join(err, listener.Close())
	}
	return listener, undo, nil
}

// divertRules cover the pods on the host's network too, whose connections begin on the node itself.
func divertRules(service, here netip.AddrPort, spared []netip.Addr) []string {
	toService := fmt.Sprintf("ip daddr %s tcp dport %d", service.Addr(), service.Port())
	others := []string{"0.0.0.0"} // a set cannot be empty
	for _, address := range spared {
		others = append(others, address.String())
	}
	return []string{
		"add chain " + table + " divert { type nat hook prerouting priority -110; }",
		"add chain " + table + " divert-own { type nat hook output priority -110; }",
		"add chain " + table + " leave { type nat hook postrouting priority 90; }",
		fmt.Sprintf("add rule %s divert %s ip saddr != { %s } dnat to %s", table, toService, strings.Join(others, ", "), here),
		fmt.Sprintf("add rule %s divert-own %s dnat to %s", table, toService, here),
		// The host has no route back to a pod.
		fmt.Sprintf("add rule %s leave ip daddr %s tcp dport %d masquerade", table, here.Addr(), here.Port()),
	}
}
