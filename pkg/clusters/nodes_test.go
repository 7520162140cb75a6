package clusters

import (
	"slices"
	"testing"
)

func TestAClusterIsFoundAgainWithAllItsNodes(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	if _, err := newClaim("docker", 3); err != nil {
		t.Fatal(err)
	}
	all, err := claimed()
	if err != nil {
		t.Fatal(err)
	}
	name := all[0].Name()
	if got := all[0].Nodes(); !slices.Equal(got, []string{name + "-control-plane", name + "-worker", name + "-worker2"}) {
		t.Errorf("got %q", got)
	}
}

func TestASealedWorkerLearnsTheControlPlanesNameLast(t *testing.T) {
	const want = `ip route replace 10.244.0.0/24 via 192.0.2.1
ip route replace 10.244.1.0/24 via 192.0.2.2
sed -i 's|10.244.0.0/24|10.244.2.0/24|' /etc/cni/net.d/*.conflist
echo 192.0.2.1 first >>/etc/hosts`
	if got := linkScript(2, "first", []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"}); got != want {
		t.Errorf("got\n%s", got)
	}
}
