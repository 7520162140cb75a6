package webhooks_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/host/await"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

func TestTheWalkBlamesEachLinkOnlyForItsOwnFault(t *testing.T) {
	later := time.Now().AddDate(0, 6, 0)
	for name, test := range map[string]struct {
		change func(*checktest.Operator)
		blamed string
	}{
		"nothing":           {func(*checktest.Operator) {}, ""},
		"a foreign bundle":  {func(o *checktest.Operator) { o.Publish(o.NewCA().Cert) }, "entry"},
		"an empty bundle":   {func(o *checktest.Operator) { o.Publish() }, "entry"},
		"a pod left behind": {func(o *checktest.Operator) { o.Issue(o.CA) }, "pod"},
		"no pod":            {func(o *checktest.Operator) { o.Pods = nil }, "pod"},
		"no key":            {func(o *checktest.Operator) { o.Secret["tls.key"] = nil }, "secret"},
		"another CA":        {func(o *checktest.Operator) { o.Secret["ca.crt"] = checktest.New(t).Secret["ca.crt"] }, "ca"},
		"another name": {func(o *checktest.Operator) {
			o.IssueFor(o.CA, "other", later)
			o.Serve(o.Leaf.Cert)
		}, "leaf pod"},
	} {
		o := checktest.New(t)
		test.change(o)
		var blamed []string
		for _, link := range webhooks.DescribeChains(o.Snapshot())[0].Links {
			if link.Problem != "" {
				blamed = append(blamed, link.Kind)
			}
		}
		if strings.Join(blamed, " ") != test.blamed || (webhooks.Trusted(o.Snapshot()) == nil) != (test.blamed == "" || test.blamed == "ca") {
			t.Errorf("%s: blamed %q, and %v", name, blamed, webhooks.Trusted(o.Snapshot()))
		}
	}
}

func TestSignOfOwner(t *testing.T) {
	annotated := func(name string) func(*corev1.Secret) {
		return func(secret *corev1.Secret) { secret.Annotations = map[string]string{name: "a"} }
	}
	backend := checktest.New(t).Snapshot().Backends[0]
	for name, test := range map[string]struct {
		mark          func(*corev1.Secret)
		shipped, want string
	}{
		"no mark":         {want: "[operator]"},
		"an empty Secret": {shipped: "{apiVersion: v1, kind: Secret, metadata: {name: serving}}", want: "[operator]"},
		"a Job":           {shipped: "{apiVersion: batch/v1, kind: Job, metadata: {name: certgen}}", want: "[operator installer]"},
		"another Job":     {shipped: "{apiVersion: batch/v1, kind: Job, metadata: {name: upgrade-crds}}", want: "[operator]"},
		"a template":      {shipped: fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: serving}, stringData: {tls.crt: %q}}", backend.Stored("tls.crt")), want: "[installer operator]"},
		"cert-manager":    {mark: annotated("cert-manager.io/certificate-name"), want: "[cert-manager]"},
		"the service CA":  {mark: annotated("service.beta.openshift.io/originating-service-name"), want: "[service-ca]"},
		"OLM":             {mark: func(secret *corev1.Secret) { secret.Data["olmCAKey"] = []byte("a") }, want: "[olm]"},
	} {
		marked := *backend
		marked.Secret = backend.Secret.DeepCopy()
		if test.mark != nil {
			test.mark(marked.Secret)
		}
		shipped, err := objects.Parse([]byte(test.shipped))
		if got := webhooks.SignOfOwner(&marked, shipped); err != nil || fmt.Sprint(got.Owners) != test.want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAPodThatDoesNotFitIsDefiniteUnlessRoomIsComing(t *testing.T) {
	unscheduled := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Reason: corev1.PodReasonUnschedulable}}}}
	terminating := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}
	for name, test := range map[string]struct {
		other    *corev1.Pod
		event    string
		definite bool
	}{
		"alone":               {&corev1.Pod{}, "FailedScheduling", true},
		"another is leaving":  {terminating, "FailedScheduling", false},
		"a node is being got": {&corev1.Pod{}, "TriggeredScaleUp", false},
	} {
		err := webhooks.Stuck([]*corev1.Pod{unscheduled, test.other}, []corev1.Event{{Reason: test.event}})
		if err == nil || errors.As(err, new(*assert.Mismatch)) || errors.As(err, &await.Definite{}) != test.definite {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestAPinnedLeafThatChangesIsNoNewCA(t *testing.T) {
	for _, newCA := range []bool{false, true} {
		o := checktest.New(t)
		pin := func() *webhooks.Backend {
			o.Publish(o.Leaf.Cert)
			delete(o.Secret, "ca.crt")
			return o.Snapshot().Backends[0]
		}
		before, ca := pin(), o.CA
		if newCA {
			ca = o.NewCA()
		}
		o.Issue(ca)
		if got := webhooks.ChangedCA(before, pin(), nil, time.Now()); got != newCA {
			t.Errorf("with a new CA %t: got %t", newCA, got)
		}
	}
}

func TestAPodThatOnlyLacksCPUIsNoBrokenLink(t *testing.T) {
	o := checktest.New(t)
	o.ReplacePods(2)
	o.Pods[1].Err = assert.Wanted("a TLS handshake", "a pod that is not running")
	o.Pods[1].Pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{Reason: corev1.PodReasonUnschedulable, Message: "Insufficient cpu"}}}
	for _, link := range webhooks.DescribeChains(o.Snapshot())[0].Links {
		if link.Problem != "" || strings.Contains(link.Unjudged, "Insufficient cpu") != (link.Name == o.Pods[1].Pod.Name) {
			t.Errorf("got %+v", link)
		}
	}
}

func TestANodesClockMayBeAheadByMomentsAndNotByHours(t *testing.T) {
	o := checktest.New(t)
	backend := o.Snapshot().Backends[0]
	starts := slices.MaxFunc([]time.Time{o.CA.Cert.NotBefore, o.Leaf.Cert.NotBefore}, time.Time.Compare)
	for ahead, holds := range map[time.Duration]bool{30 * time.Second: true, time.Hour: false} {
		if err := webhooks.Walk(backend, starts.Add(-ahead)).First(webhooks.Stored, webhooks.Served, webhooks.Trust); (err == nil) != holds {
			t.Errorf("%s: got %v", ahead, err)
		}
	}
}
