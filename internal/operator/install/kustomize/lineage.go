package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// lineage follows kustomize from the root down to the kustomization that it reads, since a chart takes
// the namespace of the nearest one that has any. kustomize reads them depth first.
type lineage []ancestor

type ancestor struct {
	namespace string
	// unread are the paths of its resources and components that kustomize has yet to come to.
	unread []string
}

// remote stands for a resource that is not on the disk, and that kustomize clones into a folder of its own choice.
const remote = ""

// enter returns the namespace that a kustomization has, or inherits.
func (l *lineage) enter(dir string, kustomization types.Kustomization) (namespace string) {
	if !l.returnToParentOf(dir) {
		l.returnToParentOf(remote)
	}
	entered := ancestor{namespace: kustomization.Namespace}
	if len(*l) > 0 {
		entered.namespace = cmp.Or(entered.namespace, (*l)[len(*l)-1].namespace)
	}
	for _, child := range slices.Concat(kustomization.Resources, kustomization.Components) {
		path, err := filepath.EvalSymlinks(within(dir, child))
		if err != nil {
			path = remote
		}
		entered.unread = append(entered.unread, path)
	}
	*l = append(*l, entered)
	return entered.namespace
}

func (l *lineage) returnToParentOf(path string) (found bool) {
	for depth, parent := range slices.Backward(*l) {
		if index := slices.Index(parent.unread, path); index >= 0 {
			(*l)[depth].unread = parent.unread[index+1:]
			*l = (*l)[:depth+1]
			return true
		}
	}
	return false
}
