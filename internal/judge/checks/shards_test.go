package checks

import (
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

func TestShardsAreEvenWhateverSkips(t *testing.T) {
	for _, earlier := range []*scenario.Release{nil, {}} {
		facts := checktest.New(t).Facts()
		facts.Scenario.UpgradeFrom = earlier
		loads := make([]int, 3)
		for i := range loads {
			for _, c := range Shard(slices.Concat(core, further), facts, i+1, len(loads)) {
				if c.Skip == nil || c.Skip(facts) == "" {
					loads[i] += max(seconds[c], 1)
				}
			}
		}
		if slices.Max(loads) > slices.Min(loads)*11/10 {
			t.Errorf("got %v", loads)
		}
	}
}
