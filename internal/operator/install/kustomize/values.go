package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"
)

// valuesOf returns the values files that kustomize would give Helm. dir is the kustomization's folder, and location the chart's.
func valuesOf(files filesys.FileSystem, dir, location string, chart types.HelmChart) ([][]byte, error) {
	first, err := firstValues(files, within(dir, cmp.Or(chart.ValuesFile, filepath.Join(location, "values.yaml"))), chart)
	if err != nil {
		return nil, err
	}
	values := [][]byte{first}
	for _, name := range chart.AdditionalValuesFiles {
		text, err := files.ReadFile(within(dir, name))
		if err != nil {
			return nil, err
		}
		values = append(values, text)
	}
	return values, nil
}

// firstValues joins the values file and the inline values, as valuesMerge says.
func firstValues(files filesys.FileSystem, name string, chart types.HelmChart) ([]byte, error) {
	mode := cmp.Or(chart.ValuesMerge, "override")
	if mode != "override" && mode != "merge" && mode != "replace" {
		return nil, errors.New("valuesMerge must be override, merge or replace")
	}
	if mode == "replace" && len(chart.ValuesInline) > 0 {
		return yaml.Marshal(chart.ValuesInline)
	}
	text, err := files.ReadFile(name)
	if err != nil || len(chart.ValuesInline) == 0 {
		return text, err
	}
	loser, err := kyaml.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	winner, err := kyaml.FromMap(chart.ValuesInline)
	if err != nil {
		return nil, err
	}
	if mode == "merge" {
		winner, loser = loser, winner
	}
	merged, err := merge2.Merge(winner, loser, kyaml.MergeOptions{})
	if err != nil {
		// Its error quotes the values.
		return nil, fmt.Errorf("valuesInline cannot be merged with %s, which has a value of another type under the same key", name)
	}
	joined, err := merged.String()
	return []byte(joined), err
}
