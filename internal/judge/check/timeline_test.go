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

func TestCallsThatFailOpenHaveTheirTime(t *testing.T) {
	record := check.Record{}
	record.Start = checktest.New(t).Snapshot()
	at := func(seconds int) time.Time { return record.Start.At.Add(time.Duration(seconds) * time.Second) }
	record.Traffic = &check.Traffic{Began: at(0), Ended: at(10), Requests: []check.Sent{{At: at(1)}}, FailedOpen: 7}
	for _, from := range []int{2, 5, 6} {
		record.Traffic.AddSlip(check.Period{From: at(from), To: at(from + 1)})
	}
	timeline := record.Timeline()
	var got []string
	for _, event := range timeline.Events {
		if event.Kind == "request" {
			got = append(got, fmt.Sprint(event.Seconds, event.State))
		}
	}
	if !slices.Equal(got, []string{"2slipping through", "3", "5slipping through", "7"}) || timeline.LongestGapSeconds != 2 {
		t.Errorf("got %q, and a gap of %v s", got, timeline.LongestGapSeconds)
	}
}
