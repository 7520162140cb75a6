package explore

import (
	"cmp"

	"github.com/hookproof/hookproof/internal/model/generate"
)

// branch is what a variation hands down to those that are made from it.
type branch struct {
	// round is 0 for the valid objects. Each object that woke a mutator begins another, in which all edits are made again.
	round int
	// isLate puts a variation behind all that are not, where it is sent as time allows.
	isLate bool
}

// step is a variation that waits to be sent.
type step struct {
	branch
	from *Trial
	edit generate.Edit
	// mending is set if the edit is a repair, and second if it is that of the second of a pair.
	mending *mending
	second  *feature

	cost int
	// lot decides among equals.
	lot uint64
}

func (s *step) tier() int {
	if s.isLate {
		return 1
	}
	return 0
}

// queue implements heap.Interface.
type queue []*step

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return cmp.Or(q[i].tier()-q[j].tier(), q[i].cost-q[j].cost, cmp.Compare(q[i].lot, q[j].lot)) < 0
}
func (q *queue) Push(item any) { *q = append(*q, item.(*step)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
