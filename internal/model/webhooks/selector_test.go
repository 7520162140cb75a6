package webhooks

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"
)

func TestASelectorIsCommonUnlessItNamesTheOperator(t *testing.T) {
	for selector, want := range map[string]bool{
		"control-plane=controller-manager":                                   true,
		"component=controller,version=v1":                                    true,
		"app.kubernetes.io/name=webhook":                                     true,
		"control-plane=controller-manager,app.kubernetes.io/name=widgets":    false,
		"widgets.example.com/role=webhook":                                   false,
		"app.kubernetes.io/name=webhook,app.kubernetes.io/instance=cert-api": false,
		"app=cert-manager-webhook":                                           false,
	} {
		set, err := labels.ConvertSelectorToLabelsMap(selector)
		if err != nil {
			t.Fatal(err)
		}
		if got := isCommon(set); got != want {
			t.Errorf("isCommon(%s) = %t, want %t", selector, got, want)
		}
	}
}
