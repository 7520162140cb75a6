package project

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// workflow is what matters here of one for GitHub Actions.
type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Env      map[string]string
		Strategy struct{ Matrix map[string][]any }
		Steps    []struct {
			Uses, Run string
			With      map[string]string
		}
	}
}

var (
	workflowFile = regexp.MustCompile(`/\.github/workflows/[^/]+\.ya?ml$`)
	expression   = regexp.MustCompile(`\${{\s*(.*?)\s*}}`)
)

func (p *Project) readWorkflow(file string, found *findings) {
	var w workflow
	_ = yaml.Unmarshal([]byte(p.read(file)), &w) // the fields that fit are filled in all the same
	work, repository := &effort{project: p}, p.NameOf(p.Root)
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		job, env := w.Jobs[name], map[string]string{}
		maps.Copy(env, w.Env)
		maps.Copy(env, job.Env)
		for variable, value := range env {
			if !work.spend(len(value)) {
				return
			}
			p.noteVariable(variable, value)
		}
		for _, cell := range cellsOf(job.Strategy.Matrix) {
			evaluate := func(text string) string {
				work.spend(len(text))
				return expression.ReplaceAllStringFunc(text, func(match string) string {
					context, key, _ := strings.Cut(expression.FindStringSubmatch(match)[1], ".")
					values := map[string]map[string]string{"env": env, "matrix": cell, "github": {"repository": "owner/" + repository}}[context]
					if !work.spend(len(values[key])) {
						return unknown
					}
					return expression.ReplaceAllString(cmp.Or(values[key], unknown), unknown)
				})
			}
			named := "" // by the action that makes the tags for a later step
			for _, step := range job.Steps {
				if !work.spend(0) {
					return
				}
				shell{project: p, effort: work, found: found, file: file, dir: p.Root, env: env}.read(evaluate(step.Run))
				named = cmp.Or(evaluate(step.With["images"]), named)
				if strings.HasPrefix(step.Uses, "docker/build-push-action") {
					context := within(p.Root, evaluate(step.With["context"]))
					found.builds = append(found.builds, imageBuild{
						names:   strings.Fields(strings.ReplaceAll(evaluate(step.With["tags"])+" "+named, ",", " ")),
						context: context, target: evaluate(step.With["target"]), saidBy: file,
						arguments:  argumentsOf(strings.Split(evaluate(step.With["build-args"]), "\n")),
						dockerfile: within(p.Root, cmp.Or(evaluate(step.With["file"]), filepath.Join(context, "Dockerfile"))),
					})
				}
			}
		}
	}
}

// cellsOf varies one axis at a time, since it is one that names the images.
func cellsOf(matrix map[string][]any) []map[string]string {
	var cells []map[string]string
	for _, axis := range slices.Sorted(maps.Keys(matrix)) {
		for _, item := range matrix[axis] {
			cell := map[string]string{axis: fmt.Sprint(item)}
			fields, _ := item.(map[string]any)
			for key, value := range fields {
				cell[key], cell[axis+"."+key] = fmt.Sprint(value), fmt.Sprint(value)
			}
			cells = append(cells, cell)
		}
	}
	if len(cells) == 0 {
		return []map[string]string{nil}
	}
	return cells
}
