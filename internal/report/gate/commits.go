package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const dirtyTree = "it tested a dirty tree, or an image that is not known to be of its commit"

// judgeCommit holds a run to the commit that is asked for, and its images to the commit of its package.
func (d *Decision) judgeCommit(cell *Cell) {
	tested := cell.Report.Tested
	if !strings.HasPrefix(tested.Commit, d.Commit) {
		d.refuse(WrongCommit, cell.Folder, "it tested the commit %s, and not %s", cmp.Or(tested.Commit, "(none recorded)"), d.Commit)
	}
	if d.Commit != "" && tested.Dirty {
		d.refuse(DirtyTree, cell.Folder, dirtyTree)
	}
	for _, name := range slices.Sorted(maps.Keys(tested.Images)) {
		commit := tested.Origins[name].Commit
		if commit != "" && tested.Commit != "" && commit != tested.Commit {
			d.refuse(CommitsDiffer, cell.Folder, "its image %s is of the commit %s, and its package of %s", name, commit, tested.Commit)
		}
	}
}

// compareCommits leaves out a run that records no commit, or that is refused for its commit already.
func (d *Decision) compareCommits() {
	commits := firsts{}
	for _, cell := range d.finished() {
		commit := cell.Report.Tested.Commit
		if commit == "" || !strings.HasPrefix(commit, d.Commit) {
			continue
		}
		if other, where := commits.differs("", commit, cell); where != nil {
			d.refuse(CommitsDiffer, cell.Folder, "it tested a different commit than %s: %s and %s", where.Folder, commit, other)
		}
	}
}
