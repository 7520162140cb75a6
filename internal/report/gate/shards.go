package gate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/judge/checks"
	"github.com/hookproof/hookproof/pkg/report"
)

// joinShards makes one cell of the shards of each scenario and version. Second tries join it too.
func (d *Decision) joinShards() {
	var cells []*Cell
	byName := map[string]*Cell{}
	for _, cell := range d.Cells {
		if cell.Report.Shard == nil {
			cells = append(cells, cell)
			continue
		}
		if byName[cell.String()] == nil {
			whole := *cell
			byName[cell.String()] = &whole
			cells = append(cells, &whole)
		}
		byName[cell.String()].Shards = append(byName[cell.String()].Shards, cell)
	}
	for _, whole := range byName {
		digests := lists.Map(whole.Shards, func(shard *Cell) string { return shard.Digest })
		slices.Sort(digests)
		whole.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(digests, "\n"))))
		whole.Report = whole.joinedReport()
	}
	d.Cells = cells
}

// From best to worst. A status that is not here is worse than any.
var severity = []report.Status{report.Pass, report.Skip, report.Warn, report.Waived, report.NotRun, report.Error, report.Fail}

// worst returns a check's worst result among the shards that had it, and that shard.
func (c *Cell) worst(id string) (worst report.Check, where *Cell) {
	rank := func(result report.Check) int {
		if result.Filtered {
			return -1
		} else if index := slices.Index(severity, result.Status); index >= 0 {
			return index
		}
		return len(severity)
	}
	for _, shard := range c.Shards {
		for _, result := range shard.Report.Checks {
			if result.ID != id {
				continue
			}
			saysMore := rank(result) == rank(worst) && hasRun(shard.Report, checks.SpeaksFor(id))
			if where == nil || rank(result) > rank(worst) || saysMore {
				worst, where = result, shard
			}
		}
	}
	return worst, where
}

func hasRun(r *report.Report, id string) bool {
	return slices.ContainsFunc(r.Checks, func(result report.Check) bool { return result.ID == id && !result.Filtered })
}

// Join makes one report of a run's shards, with the worst result of each check.
func Join(shards []*report.Report) *report.Report {
	whole := &Cell{Shards: lists.Map(shards, func(shard *report.Report) *Cell { return &Cell{Report: shard} })}
	return whole.joinedReport()
}

// Reports are its shards, or else the cell itself.
func (c *Cell) Reports() []*Cell {
	if len(c.Shards) > 0 {
		return c.Shards
	}
	return []*Cell{c}
}

// FolderOf returns the one with a check's diagnostics.
func (c *Cell) FolderOf(id string) string {
	_, shard := c.worst(id)
	return cmp.Or(shard, c).Folder
}

// joinedReport is for comparing with other cells, and for showing. Each shard is judged by its own.
func (c *Cell) joinedReport() *report.Report {
	joined := *c.Shards[0].Report
	joined.Shard, joined.Checks, joined.Notes = nil, nil, nil
	for _, shard := range c.Shards {
		r := shard.Report
		for _, result := range r.Checks {
			if !has(joined.Checks, result.ID) {
				worst, _ := c.worst(result.ID)
				joined.Checks = append(joined.Checks, worst)
			}
		}
		joined.Notes = lists.With(joined.Notes, r.Notes...)
		joined.Error, joined.Seconds = cmp.Or(joined.Error, r.Error), max(joined.Seconds, r.Seconds)
		joined.Cases = labels.Merge(joined.Cases, r.Cases)
		joined.Tested.Images = labels.Merge(joined.Tested.Images, r.Tested.Images)
		joined.Tested.PulledImages = labels.Merge(joined.Tested.PulledImages, r.Tested.PulledImages)
		joined.Tested.EarlierImages = labels.Merge(joined.Tested.EarlierImages, r.Tested.EarlierImages)
		joined.Tested.Removed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(joined.Tested.Removed, r.Tested.Removed))))
		if r.Environment.Cluster == report.ExistingCluster || r.Environment.Cluster == report.ReusedCluster {
			joined.Environment.Cluster = r.Environment.Cluster
		}
	}
	// The shard that sent the cases has called the most.
	if _, sender := c.worst("accepts-valid"); sender != nil {
		joined.Coverage, joined.Generated = sender.Report.Coverage, sender.Report.Generated
	}
	joined.Tested.UnusedImages = maps.Clone(joined.Tested.UnusedImages)
	maps.DeleteFunc(joined.Tested.UnusedImages, func(name, _ string) bool { return joined.Tested.Images[name] != "" })
	joined.Verdict = joined.Judge()
	return &joined
}

// judgeShards holds each to the rules of a whole report, but for the checks that another one had.
func (d *Decision) judgeShards(whole *Cell) {
	isComplete := d.requireShards(whole)
	builds := firsts{}
	for _, shard := range whole.Shards {
		before := len(d.Reasons)
		d.judgeRun(shard)
		d.judgeChecks(shard, func(id string) bool {
			result, _ := whole.worst(id)
			isSaidElsewhere := !isComplete || shard != whole.Shards[0]
			return !checks.InEveryShard(id) && (!result.Filtered || isSaidElsewhere)
		})
		build := buildOf(shard.Report)
		for _, part := range slices.Sorted(maps.Keys(build)) {
			if other, where := builds.differs(part, build[part], shard); where != nil {
				d.refuse(ShardsDiffer, shard.Folder, "it is a shard of another build than %s: its %s is %q, and not %q", where.Folder, part, build[part], other)
			}
		}
		if first := whole.Shards[0]; len(d.Reasons) == before && first.Report.Error == "" && !shareAnImage(first, shard) {
			d.refuse(ShardsDiffer, shard.Folder, "it is a shard of another build than %s: they have no image in common", first.Folder)
		}
		shard.Accepted = len(d.Reasons) == before
	}
}

func (d *Decision) requireShards(whole *Cell) (isComplete bool) {
	count := whole.Shards[0].Report.Shard.Count
	if count < 1 || count > report.MaxShards {
		d.refuse(Unreadable, whole.Folder, "it claims to be one of %d shards", count)
		return false
	}
	var missing []string
	for index := 1; index <= count; index++ {
		if !slices.ContainsFunc(whole.Shards, func(shard *Cell) bool { return *shard.Report.Shard == report.Shard{Index: index, Count: count} }) {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	if len(missing) > 0 {
		d.refuse(MissingShard, whole.Folder, "%s has no report for the shard %s", whole, strings.Join(missing, ", "))
	}
	return len(missing) == 0
}

// buildOf names all that the shards of one run have in common.
func buildOf(r *report.Report) map[string]string {
	build := map[string]string{
		"number of shards": strconv.Itoa(r.Shard.Count), "profile": r.Profile, "strict": strconv.FormatBool(r.Strict), "revision": strconv.Itoa(revisionOf(r)),
		"package": r.Tested.Package, "version of hookproof": r.Environment.Hookproof, "owner": r.Tested.Owner,
		"version of Helm": strconv.Itoa(r.Tested.HelmVersion),
	}
	// A run that was cut short may not have learnt these.
	if r.Error == "" {
		build["commit"], build["dirty"] = r.Tested.Commit, strconv.FormatBool(r.Tested.Dirty)
		build["fingerprint of the Helm values and patches"] = r.Tested.Values
	}
	for _, images := range []map[string]string{r.Tested.Images, r.Tested.UnusedImages, r.Tested.PulledImages} {
		for name, id := range images {
			build["image "+name] = id
		}
	}
	for name, id := range r.Tested.EarlierImages {
		build["earlier image "+name] = id
	}
	return build
}
