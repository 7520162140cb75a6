package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/report"
)

// firsts remembers the first value under each key, and the cell that had it.
type firsts map[string]struct {
	value string
	cell  *Cell
}

// differs returns an earlier value that is not this one, with its cell, or else nil.
func (f firsts) differs(key, value string, cell *Cell) (string, *Cell) {
	first, seen := f[key]
	if !seen {
		first.value, first.cell = value, cell
		f[key] = first
	}
	if first.value == value {
		return "", nil
	}
	return first.value, first.cell
}

// finished leaves out the runs that are refused for ending early, and so may have recorded nothing.
func (d *Decision) finished() []*Cell {
	return slices.DeleteFunc(slices.Clone(d.Cells), func(cell *Cell) bool { return cell.Report.Error != "" })
}

func (d *Decision) compareTested() {
	byName, packages := firsts{}, firsts{}
	var first *Cell
	for _, cell := range d.finished() {
		tested, before := cell.Report.Tested, len(d.Reasons)
		ran := imagesOf(cell)
		for _, name := range slices.Sorted(maps.Keys(ran)) {
			if other, where := byName.differs(name, ran[name], cell); where != nil {
				d.refuse(ImagesDiffer, cell.Folder, "it tested a different image %s than %s: %s and %s", name, where.Folder, ran[name], other)
			}
			d.Images[name] = byName[name].value
		}
		// Scenarios may give one image different names, and add others to it.
		first = cmp.Or(first, cell)
		if len(d.Reasons) == before && !shareAnImage(first, cell) {
			d.refuse(ImagesDiffer, cell.Folder, "it tested different images than %s: they have none in common", first.Folder)
		}
		if other, where := packages.differs(cell.Scenario, tested.Package, cell); where != nil {
			d.refuse(PackagesDiffer, cell.Folder, "it tested a different chart, bundle or kustomization than %s: %s and %s", where.Folder, tested.Package, other)
		}
		d.Packages[cell.Scenario] = packages[cell.Scenario].value
	}
}

func imagesOf(cell *Cell) map[string]string {
	return labels.Merge(cell.Report.Tested.PulledImages, cell.Report.Tested.Images)
}

// shareAnImage goes by the scenarios' own images where it can, since a common sidecar says nothing.
func shareAnImage(one, other *Cell) bool {
	a, b := one.Report.Tested.Images, other.Report.Tested.Images
	if len(a) == 0 || len(b) == 0 {
		a, b = imagesOf(one), imagesOf(other)
	}
	ids := slices.Collect(maps.Values(a))
	return len(a)+len(b) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(b)), func(id string) bool { return slices.Contains(ids, id) })
}

// compareTwins keeps a second try from outvoting the first.
func (d *Decision) compareTwins() {
	statuses := firsts{}
	compare := func(cell *Cell, name string) {
		for _, check := range cell.Report.Checks {
			if other, where := statuses.differs(name+" "+check.ID, string(check.Status), cell); where != nil {
				d.refuseFor(check.ID, ReportsDisagree, cell.Folder, "two reports for %s disagree: %s is %s here and %s in %s", cell, check.ID, check.Status, other, where.Folder)
				return
			}
		}
	}
	for _, cell := range d.Cells {
		compare(cell, cell.String())
		for _, shard := range cell.Shards {
			compare(shard, fmt.Sprint(cell, *shard.Report.Shard))
		}
	}
}

// comparePaths is the check paths-agree.
func (d *Decision) comparePaths() {
	byVersion := map[string][]*Cell{}
	for _, cell := range d.finished() {
		if hasWebhooks(cell.Report) {
			byVersion[cell.Kubernetes] = append(byVersion[cell.Kubernetes], cell)
		}
	}
	d.PathsAgree = report.Skip
	before := len(d.Reasons)
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		if cells := byVersion[version]; cells[0].Scenario != cells[len(cells)-1].Scenario {
			d.PathsAgree = report.Pass
			d.compareRegistered(cells)
		}
	}
	added := d.Reasons[before:]
	if slices.ContainsFunc(added, func(reason Reason) bool { return reason.Code == PathsDisagree }) {
		d.PathsAgree = report.Fail
	} else if len(added) > 0 {
		d.PathsAgree = report.Error
	}
}

func (d *Decision) compareRegistered(cells []*Cell) {
	var agreement webhooks.Agreement
	verdicts := firsts{}
	for _, cell := range cells {
		// A report with schemas has recorded its install, even if that has no webhook.
		if len(cell.Report.Webhooks) == 0 && cell.Report.Schemas == nil {
			d.refuse(Unjudged, cell.Folder, "paths-agree could not be judged: the report records no webhooks")
			continue
		}
		if difference := agreement.Add(cell.String(), cell.Report.Webhooks); difference != "" {
			d.refuse(PathsDisagree, cell.Folder, "paths-agree failed: %s", difference)
		}
		if cell.Report.Schemas == nil {
			d.note(OlderReport, cell.Folder, "it was written before reports recorded the CRDs' schemas, so paths-agree did not compare them")
		}
		for _, difference := range agreement.AddSchemas(cell.String(), webhooks.SchemasOfDigests(cell.Report.Schemas)) {
			d.refuse(PathsDisagree, cell.Folder, "paths-agree failed: %s; `hookproof lint` with both scenarios shows where", difference.Text)
		}
		for _, name := range slices.Sorted(maps.Keys(cell.Report.Cases)) {
			if other, where := verdicts.differs(name, cell.Report.Cases[name], cell); where != nil {
				d.refuse(PathsDisagree, cell.Folder, "paths-agree failed: the case %s got %q in %s and %q in %s", name, cell.Report.Cases[name], cell, other, where)
				break
			}
		}
	}
}
