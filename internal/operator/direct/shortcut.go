package direct

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"time"
)

// Expose returns an address that the host can dial, and that leads to a pod's port.
type Expose func(ctx context.Context, pod netip.AddrPort) (netip.AddrPort, error)

// shortcut leads to one port of a pod, past the three proxies of a port-forward.
type shortcut struct {
	address netip.AddrPort
	// tlsLimit is 0, or TLS 1.2 if the server takes that. Only there does a resumed session need no key exchange,
	// which is most of the work for a server that closes each connection.
	tlsLimit uint16
}

// Shorten has later calls to a port go straight to the pod, if a handshake that way succeeds.
// If none does, as where a firewall is in the way, the port-forward still serves.
func (l *Line) Shorten(ctx context.Context, expose Expose, port int32, serverName string) {
	podAddress, err := netip.ParseAddr(l.tunnel.Pod.Status.PodIP)
	if expose == nil || err != nil {
		return
	}
	address, err := expose(ctx, netip.AddrPortFrom(podAddress, uint16(port)))
	if err != nil {
		return
	}
	for _, way := range []shortcut{{address, tls.VersionTLS12}, {address, 0}} {
		if way.greet(ctx, serverName) == nil {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.shortcuts[port] = way
			return
		}
	}
}

// greet sends nothing, and so need not check the certificate.
func (s shortcut) greet(ctx context.Context, serverName string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	dialer := tls.Dialer{Config: &tls.Config{ServerName: serverName, InsecureSkipVerify: true, MaxVersion: s.tlsLimit}}
	connection, err := dialer.DialContext(ctx, "tcp", s.address.String())
	if err != nil {
		return err
	}
	return connection.Close()
}

func (s shortcut) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1}
	connection, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, s.address)
	if err != nil {
		return nil, err
	}
	// With a server that closes each connection, the host would run out of ports.
	return connection, connection.SetLinger(0)
}
