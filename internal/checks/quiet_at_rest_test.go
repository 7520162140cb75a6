package checks

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/objects"
	"github.com/hookproof/hookproof/internal/probe"
)

func TestALoopOfWritesIsNotQuietButAHeartbeatIs(t *testing.T) {
	secret := &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"tls.crt": "YQ=="}}}
	write := probe.Write{Ref: objects.Ref{Resource: objects.Secrets, Name: "tls"}, Before: secret, After: secret}
	for writes, want := range map[int]bool{0: true, 20: true, 21: false} {
		if err := quiet(slices.Repeat([]probe.Write{write}, writes), 10*time.Second); (err == nil) != want {
			t.Errorf("%d writes: got %v", writes, err)
		}
	}
}
