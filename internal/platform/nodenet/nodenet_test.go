package nodenet

import (
	"errors"
	"net"
	"testing"
)

func TestOnlyANodeWhoseGatewayIsThisHostIsWithinReach(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.IPv4(10, 89, 0, 1), Mask: net.CIDRMask(24, 32)}, &net.IPNet{IP: net.IPv4(172, 18, 0, 7), Mask: net.CIDRMask(16, 32)}}
	for text, isReached := range map[string]bool{
		"10.89.0.5 10.89.0.1": true,
		// A network of the host's that only has the same numbers.
		"172.18.0.2 172.18.0.1": false,
		"10.89.1.5 10.89.0.1":   false,
		"10.89.0.5 ":            false,
		"":                      false,
	} {
		node, host, err := withinReach(text, own)
		if isReached && node.String()+" "+host.String() != text || !isReached && !errors.Is(err, ErrOutOfReach) {
			t.Errorf("%q: got %s, %s and %v", text, node, host, err)
		}
	}
}
