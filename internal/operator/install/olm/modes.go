package olm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// From the widest to the narrowest.
var modes = []operatorsv1alpha1.InstallModeType{
	operatorsv1alpha1.InstallModeTypeAllNamespaces,
	operatorsv1alpha1.InstallModeTypeSingleNamespace,
	operatorsv1alpha1.InstallModeTypeMultiNamespace,
	operatorsv1alpha1.InstallModeTypeOwnNamespace,
}

// chooseMode takes the scenario's install mode, or else the widest that the bundle supports.
func chooseMode(csv *operatorsv1alpha1.ClusterServiceVersion, asked string) (operatorsv1alpha1.InstallModeType, error) {
	var supported []string
	for _, mode := range modes {
		if slices.Contains(csv.Spec.InstallModes, operatorsv1alpha1.InstallMode{Type: mode, Supported: true}) {
			supported = append(supported, string(mode))
		}
	}
	if len(supported) == 0 {
		return "", fmt.Errorf("the CSV %s supports no install mode", csv.Name)
	}
	asked = cmp.Or(asked, supported[0])
	if !slices.Contains(supported, asked) {
		return "", fmt.Errorf("the CSV %s does not support the install mode %q, only %s", csv.Name, asked, strings.Join(supported, ", "))
	}
	return operatorsv1alpha1.InstallModeType(asked), nil
}

// targetNamespaces are the OperatorGroup's. OLM limits the webhooks to them, so the cases' must be one.
func (p *path) targetNamespaces() []string {
	switch p.mode {
	case operatorsv1alpha1.InstallModeTypeAllNamespaces:
		return nil
	case operatorsv1alpha1.InstallModeTypeOwnNamespace:
		return []string{p.namespace}
	case operatorsv1alpha1.InstallModeTypeMultiNamespace:
		return []string{p.caseNamespace, "hookproof-second-target"}
	}
	return []string{p.caseNamespace}
}
