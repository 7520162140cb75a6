package races

import (
	"context"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/direct"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// Stopwatch times how long new pods take until their probes say yes, without the kubelet's delays and periods.
type Stopwatch struct {
	Client *kube.Client

	mutex sync.Mutex
	times map[types.UID]time.Duration
}

// Time asks a pod that has just begun to run. It gives up on one that takes so long that its time would be of no use.
func (s *Stopwatch) Time(ctx context.Context, pod *corev1.Pod) {
	const limit, every = 20 * time.Second, 150 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	probes := prober{s.Client, direct.NewLine(s.Client, pod)}
	defer probes.line.Close()
	for !probes.saysYes(ctx, pod) {
		if await.Pause(ctx, every) != nil {
			return
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.times == nil {
		s.times = map[types.UID]time.Duration{}
	}
	s.times[pod.UID] = objects.LongestRun(pod, time.Now())
}

// Times are from the start of each pod's first container. That is stamped in whole seconds, so they err on the long side.
func (s *Stopwatch) Times() map[types.UID]time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.times)
}
