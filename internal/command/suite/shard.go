package suite

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// takeShard narrows the plan to the shard that the options name, if any.
func (p *Plan) takeShard() error {
	if p.options.Shard == "" {
		return nil
	}
	before, after, _ := strings.Cut(p.options.Shard, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count || count > report.MaxShards {
		return fmt.Errorf("--shard is %q; write K/N, such as 2/3, with K from 1 to N and N at most %d", p.options.Shard, report.MaxShards)
	}
	// From the scenario alone, so that every machine makes the same split.
	facts := p.Facts()
	p.shard, p.inShard = &report.Shard{Index: index, Count: count}, checks.Shard(p.Checks, facts, index, count)
	p.Cell += fmt.Sprintf("-shard%dof%d", index, count)
	return nil
}
