// Command generate writes the parts of deploy/ that follow from other parts: the copies of the CRDs and the budget,
// the static webhook configurations, the bundle's webhook definitions and the one-file install.
// It runs in reference-operator/, after controller-gen.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/hookproof/hookproof/reference-operator/internal/webhookcert"
	"github.com/hookproof/hookproof/reference-operator/internal/webhooks"
)

const header = "# Written by `make generate`. Do not edit.\n"

func main() {
	if err := errors.Join(copyCRDs(), copyBudget(), writeConfigurations(), writeDefinitions(), writeOneFile()); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

// copyCRDs is needed because a chart and a bundle must each hold all their files.
func copyCRDs() error {
	crds, err := filepath.Glob("deploy/kustomize/base/crds/*.yaml")
	if err != nil {
		return err
	}
	for _, crd := range crds {
		content, err := os.ReadFile(crd)
		if err != nil {
			return err
		}
		for _, dir := range []string{"deploy/helm/crds", "deploy/bundle/manifests", "deploy/bundle-service-ca/manifests"} {
			if err := os.WriteFile(filepath.Join(dir, filepath.Base(crd)), content, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyBudget puts it into the bundles for good, since a bundle has no options. With one replica it changes nothing.
func copyBudget() error {
	content, err := os.ReadFile("deploy/kustomize/two-replicas/budget.yaml")
	for _, bundle := range []string{"deploy/bundle", "deploy/bundle-service-ca"} {
		if err == nil {
			err = os.WriteFile(filepath.Join(bundle, "manifests", "nim-operator.poddisruptionbudget.yaml"), append([]byte(header), content...), 0o644)
		}
	}
	return err
}

func writeConfigurations() error {
	config := webhookcert.Config{
		Source: webhookcert.CertManager, Hooks: webhooks.Hooks, Configuration: "nim-operator",
		Namespace: "nim-system", Service: "nim-operator-webhook", Secret: "nim-operator-webhook",
	}
	configurations, err := config.Configurations()
	if err != nil {
		return err
	}
	text := header
	for _, configuration := range configurations {
		document, err := yaml.Marshal(configuration.Object)
		if err != nil {
			return err
		}
		text += "---\n" + string(document)
	}
	return os.WriteFile("deploy/kustomize/webhooks.yaml", []byte(text), 0o644)
}

func writeDefinitions() error {
	var definitions []map[string]any
	for _, hook := range webhooks.Hooks {
		kind := "ValidatingAdmissionWebhook"
		if hook.Mutating {
			kind = "MutatingAdmissionWebhook"
		}
		entry := hook.Entry("", "")
		definitions = append(definitions, map[string]any{
			"type": kind, "generateName": hook.Name, "webhookPath": hook.Path,
			"deploymentName": "nim-operator", "containerPort": 443, "targetPort": webhookcert.Port,
			"rules": entry.Rules, "failurePolicy": entry.FailurePolicy, "sideEffects": entry.SideEffects,
			"admissionReviewVersions": entry.AdmissionReviewVersions,
		})
	}
	text, err := yaml.Marshal(definitions)
	if err != nil {
		return err
	}
	node, err := kyaml.Parse(string(text))
	if err != nil {
		return err
	}
	return kyaml.UpdateFile(kyaml.Tee(kyaml.Lookup("spec"), kyaml.SetField("webhookdefinitions", node)),
		"deploy/bundle/manifests/nim-operator.clusterserviceversion.yaml")
}

func writeOneFile() error {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy // the Namespace and the CRDs first
	objects, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), "deploy/no-webhooks")
	if err != nil {
		return err
	}
	text, err := objects.AsYaml()
	if err != nil {
		return err
	}
	return os.WriteFile("deploy/no-webhooks.yaml", append([]byte(header), text...), 0o644)
}
