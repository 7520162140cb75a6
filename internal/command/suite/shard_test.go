package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func planOfChart(t *testing.T, options Options, waivers ...scenario.Waiver) (*Plan, error) {
	s := scenario.New("widgets")
	s.Revision, s.Certificates.Owner, s.Waivers = 2, "operator", waivers
	s.Install.Helm = &scenario.Helm{Chart: "../../../fixtures/widget-operator/chart"}
	if err := s.Complete(); err != nil {
		t.Fatal(err)
	}
	return NewPlan(t.Context(), s, options)
}

func TestAChartMayWaiveTheChecksForCharts(t *testing.T) {
	if _, err := planOfChart(t, Options{}, scenario.Waiver{Check: "renders-stably", Reason: "known"}, scenario.Waiver{Check: "installs-with-wait", Reason: "known"}, scenario.Waiver{Check: "x-own", Reason: "known"}); err != nil {
		t.Error(err)
	}
}

func TestShardsHaveTheirOwnFoldersAndAllChecksBetweenThem(t *testing.T) {
	var ran []string
	options := Options{Profile: "full", Own: []*check.Check{{ID: "x-own", Effect: check.Probes}}}
	for _, shard := range []string{"1/3", "2/3", "3/3"} {
		options.Shard = shard
		plan, err := planOfChart(t, options)
		if err != nil {
			t.Fatal(err)
		}
		if want := "widgets-shard" + strings.Replace(shard, "/", "of", 1); plan.Cell != want || len(plan.InOrder()) == len(plan.Checks) || plan.newReport().Shard.Count != 3 {
			t.Errorf("%s: got %s with %d checks", shard, plan.Cell, len(plan.InOrder()))
		}
		for _, c := range plan.InOrder() {
			ran = append(ran, c.ID)
		}
		if slices.Sort(ran); shard == "3/3" && len(slices.Compact(ran)) != len(plan.Checks) {
			t.Errorf("got %q", ran)
		}
	}
	for _, wrong := range []string{"0/3", "4/3", "1", "1/3/4", "a/b", "1/21"} {
		if _, err := planOfChart(t, Options{Shard: wrong}); err == nil || !strings.Contains(err.Error(), "write K/N") {
			t.Errorf("%s: got %v", wrong, err)
		}
	}
}
