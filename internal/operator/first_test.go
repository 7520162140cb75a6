package operator

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

func TestTheBaselineNarrowsOnlyUntilTheInstallIsDisturbed(t *testing.T) {
	for isDisturbed, wantLeft := range map[bool]int{false: 1, true: 2} {
		o := checktest.New(t)
		now := o.Snapshot()
		o.Entries = append(o.Entries, o.Entry("second.example.com"))
		first := &FirstInstall{snapshot: o.Snapshot(), baseline: webhooks.Baseline{Installed: o.Entries}, isDisturbed: isDisturbed}
		if err := first.follow(t.Context(), now, nil); err != nil {
			t.Fatal(err)
		}
		if len(first.baseline.Installed) != wantLeft || (first.EarlyLoss == nil) != isDisturbed {
			t.Errorf("disturbed %t: got %d entries, and the loss %v", isDisturbed, len(first.baseline.Installed), first.EarlyLoss)
		}
	}
}

func TestTheCallsOfAnEarlierInstallDoNotCount(t *testing.T) {
	const metrics = `process_start_time_seconds %d
apiserver_admission_webhook_request_total{code="200",name="a.example.com",operation="CREATE",rejected="false",type="validating"} %d
`
	var started, total atomic.Int64
	started.Store(1000)
	total.Store(50)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, metrics, started.Load(), total.Load())
	}))
	defer server.Close()
	client, err := kube.For(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	o := &Operator{First: newFirstInstall(t.Context(), client)}
	for _, step := range []struct{ started, total, want int }{{1000, 50, 0}, {1001, 53, 3}, {2000, 2, 2}} {
		started.Store(int64(step.started))
		total.Store(int64(step.total))
		calls, err := o.Coverage(t.Context())
		if got := calls.Answered[webhooks.Call{Type: webhooks.Validating, Name: "a.example.com", Operation: "CREATE"}]; err != nil || got != step.want {
			t.Errorf("%+v: got %d calls, and %v", step, got, err)
		}
	}
}
