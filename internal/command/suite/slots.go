package suite

import (
	"runtime"

	"github.com/prometheus/procfs"
)

// nodeMemory is what a node needs with an operator, its add-ons and their images.
const nodeMemory = 2500 << 20

// HostClusters is how many clusters of one node this host can run at once. They mostly wait, so two cores carry three.
func HostClusters() int {
	// Where the host does not say, the engine runs in a virtual machine, which by default has no more than this.
	memory := uint64(6 << 30)
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if info, err := proc.Meminfo(); err == nil && info.MemAvailableBytes != nil {
			memory = *info.MemAvailableBytes
		}
	}
	return clustersFor(runtime.GOMAXPROCS(0), memory)
}

func clustersFor(cores int, memory uint64) int { return max(min(cores*3/2, int(memory/nodeMemory)), 1) }

// shares divides a limit of clusters among the runs that are to go on at once.
func shares(limit, parallel, plans int) (runs, clustersEach int) {
	runs = max(min(limit, parallel, plans), 1)
	return runs, limit / runs
}

// partsWithin is the number of shards that a plan runs side by side, where a cluster of several nodes counts for each.
func (p *Plan) partsWithin(clusters int) int {
	if !p.maySplit() {
		return 1
	}
	return max(min(clusters/p.Nodes, mostParts), 1)
}
