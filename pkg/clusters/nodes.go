package clusters

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Nodes lists the names of the nodes, which are also those of their containers. The control plane's comes first.
func (c *Cluster) Nodes() []string {
	names := []string{c.Name() + "-control-plane"}
	for worker := 1; worker < c.claim.nodes; worker++ {
		name := c.Name() + "-worker"
		if worker > 1 { // kind numbers a role's nodes from the second on
			name += strconv.Itoa(worker)
		}
		names = append(names, name)
	}
	return names
}

func (c *Cluster) onEachNode(ctx context.Context, work func(ctx context.Context, node string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range c.Nodes() {
		group.Go(func() error { return work(ctx, node) })
	}
	return group.Wait()
}

// forgetResetConnections shortens how long the control plane tracks a connection that was reset with data
// under way. By default that is five minutes, and a call that gets the same source port meanwhile goes to the
// same pod, though that has gone. The kernel drops such entries by itself only for a pod of the same node.
func (c *Cluster) forgetResetConnections(ctx context.Context) error {
	_, err := c.engine.Run(ctx, "exec", "--privileged", c.Nodes()[0], "sysctl", "--write",
		"net.netfilter.nf_conntrack_tcp_timeout_unacknowledged=10", "net.netfilter.nf_conntrack_tcp_timeout_max_retrans=10")
	return err
}

// linkSealedNodes stands in for what source-built nodes lack: a resolver, and a network plugin. It
// runs beside kind, whose workers go on trying to join until they know the control plane's name.
func (c *Cluster) linkSealedNodes(ctx context.Context) error {
	nodes := c.Nodes()
	addresses := make([]string, len(nodes))
	for i, node := range nodes {
		// Until kind has made the container, the engine knows none of that name.
		err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, false, func(ctx context.Context) (bool, error) {
			addresses[i], _ = c.engine.Run(ctx, "inspect", "--format", "{{if .State.Running}}{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}{{end}}", node)
			return addresses[i] != "", nil
		})
		if err != nil {
			return err
		}
	}
	for i, node := range nodes {
		if _, err := c.engine.Run(ctx, "exec", "--privileged", node, "sh", "-ec", linkScript(i, nodes[0], addresses)); err != nil {
			return err
		}
	}
	return nil
}

// linkScript gives a node a range of its own for pods, and routes to those of the others. The name
// comes last, so that no pod can have started before.
func linkScript(node int, controlPlane string, addresses []string) string {
	podRange := func(node int) string { return fmt.Sprintf("10.244.%d.0/24", node) }
	var lines []string
	for other, address := range addresses {
		if other != node {
			lines = append(lines, fmt.Sprintf("ip route replace %s via %s", podRange(other), address))
		}
	}
	if node > 0 {
		lines = append(lines,
			fmt.Sprintf("sed -i 's|%s|%s|' /etc/cni/net.d/*.conflist", podRange(0), podRange(node)),
			fmt.Sprintf("echo %s %s >>/etc/hosts", addresses[0], controlPlane))
	}
	return strings.Join(lines, "\n")
}
