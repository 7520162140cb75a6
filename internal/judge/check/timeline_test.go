package check_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

func TestACauseStandsBeforeItsEffectHoweverLateTheSnapshot(t *testing.T) {
	o := checktest.New(t)
	record := check.Record{}
	record.Start = o.Snapshot()
	at := func(seconds int) time.Time { return record.Start.At.Add(time.Duration(seconds) * time.Second) }
	oldCA := o.CA.Cert
	o.Issue(o.NewCA())
	o.Publish(o.CA.Cert, oldCA)
	o.Serve(o.Leaf.Cert)
	o.Pods[0].At = at(3)
	late := o.Snapshot()
	late.At = at(9)
	record.Snapshots = []*webhooks.Snapshot{late}
	record.Writes = []webhooks.Write{
		{Ref: late.Backends[0].SecretRef(), At: at(2), After: &webhooks.Content{Data: o.Secret}},
		{Ref: late.Entries[0].Holder, At: at(1), After: &webhooks.Content{Entries: late.Entries}},
	}
	record.PodChanges = []webhooks.PodChange{{At: at(4), Name: "pod-1", State: "terminating"}}
	record.Traffic = &check.Traffic{Began: at(0), Ended: at(10), Requests: []check.Sent{{At: at(5), Failure: "EOF"}, {At: at(6)}}}
	var got []string
	for _, event := range record.Timeline().Events {
		got = append(got, fmt.Sprintf("%v %s %s", event.Seconds, event.Kind, event.State))
	}
	want := []string{
		"0 pod Ready", "0 served old leaf", "0 secret old leaf", "0 bundle old CA",
		"1 bundle old and new CA", "2 secret new leaf", "3 served new leaf", "4 pod terminating", "5 request ", "6 request ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
