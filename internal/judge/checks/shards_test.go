package checks

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestShardsCoverTheProfileAndKeepPremises(t *testing.T) {
	all, facts := slices.Concat(core, further), checktest.New(t).Facts()
	for count := 1; count <= 20; count++ {
		shards := map[*check.Check]int{}
		for index := 1; index <= count; index++ {
			var ids []string
			for _, c := range Shard(all, facts, index, count) {
				for _, earlier := range append(slices.Clone(c.Needs), c.Follows) {
					if earlier != "" && !slices.Contains(ids, earlier) {
						t.Errorf("%d/%d has %s without %s", index, count, c.ID, earlier)
					}
				}
				ids = append(ids, c.ID)
				shards[c]++
			}
		}
		for _, c := range all {
			if want := map[bool]int{true: count, false: 1}[isInEveryShard(c)]; shards[c] != want {
				t.Errorf("%s is in %d of %d shards", c.ID, shards[c], count)
			}
		}
	}
}

// The times are from the report of a real run of the scenario helm on a busy machine, and not from the table that the split goes by.
func TestShardsOfARealRunAreEven(t *testing.T) {
	var measured map[string]float64
	text, err := os.ReadFile("testdata/seconds.json")
	if err := errors.Join(err, json.Unmarshal(text, &measured)); err != nil {
		t.Fatal(err)
	}
	for _, earlier := range []*scenario.Release{nil, {}} {
		facts := checktest.New(t).Facts()
		facts.Scenario.UpgradeFrom = earlier
		loads := make([]float64, 3)
		for i := range loads {
			for _, c := range Shard(slices.Concat(core, further), facts, i+1, len(loads)) {
				if c.Skip == nil || c.Skip(facts) == "" {
					loads[i] += measured[c.ID]
				}
			}
		}
		if slices.Min(loads) == 0 || slices.Max(loads) > slices.Min(loads)*1.5 {
			t.Errorf("the shards would take %.0f s", loads)
		}
	}
}
