package faults

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

// UncheckedGroup is the one whose requests a bypassed entry is not called for.
const UncheckedGroup = "hookproof:unchecked"

// The name and the expression of the matchCondition that leaves that group out.
const (
	bypassCondition = "hookproof-bypass"
	isChecked       = `!has(request.userInfo.groups) || !("` + UncheckedGroup + `" in request.userInfo.groups)`
)

// Unchecked returns a client that acts as the harness does, and is in UncheckedGroup besides.
func Unchecked(ctx context.Context, client *kube.Client) (*kube.Client, error) {
	self, err := client.Self(ctx)
	if err != nil {
		return nil, err
	}
	return client.As(self.Username, append(self.Groups, UncheckedGroup)...)
}

// Bypass has the entry leave out the requests of UncheckedGroup. Everybody else's are checked as before.
func Bypass(ctx context.Context, client *kube.Client, entry webhooks.Entry) (Undo, error) {
	set := func(ctx context.Context, condition map[string]any) error {
		condition["name"] = bypassCondition
		err := patchEntry(ctx, client, entry, map[string]any{"matchConditions": []any{condition}})
		// An entry for a stored case goes with that case. The patch would then add half an entry, which is refused.
		if apierrors.IsInvalid(err) && isGone(ctx, client, entry) {
			return nil
		}
		return err
	}
	undo := func(ctx context.Context) error { return set(ctx, map[string]any{"$patch": "delete"}) }
	return undo, set(ctx, map[string]any{"expression": isChecked})
}

func isGone(ctx context.Context, client *kube.Client, entry webhooks.Entry) bool {
	holder, err := client.At(entry.Holder).Get(ctx, entry.Holder.Name, metav1.GetOptions{})
	if err != nil {
		return false
	}
	listed, err := webhooks.EntriesOf(holder)
	return err == nil && listed.Lacks(entry)
}
