package helm

import (
	"context"
	"regexp"
	"strings"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/operator/install"
)

// sourceComment begins the line that Helm puts before each manifest. The chart's name and the file follow.
const sourceComment = "# Source: "

var sourceLine = regexp.MustCompile(`(?m)^` + sourceComment + `[^/\n]+/(.+)\n`)

var dependencyFolders = regexp.MustCompile(`^(charts/[^/]+/)*`)

// withComments returns a render with no patches, since those lose the comments.
func (p *path) withComments() (string, error) {
	if p.text != "" && len(p.edits.Changes()) == 0 {
		return p.text, nil
	}
	manifests, err := p.sdk.install(context.Background(), p.unedited())
	return strings.Join(manifests, "\n---\n"), withoutValues(err, p.current)
}

func (p *path) Origins() (install.Origins, error) {
	text, err := p.withComments()
	if err != nil {
		return nil, err
	}
	origins, bodies := install.Origins{}, sourceLine.Split(text, -1)[1:]
	changing := changingTemplates(p.current.chart)
	for i, match := range sourceLine.FindAllStringSubmatch(text, -1) {
		origin := install.Origin{File: match[1]}
		inChart := dependencyFolders.ReplaceAllString(origin.File, "")
		origin.InCRDFolder, origin.MayChange = strings.HasPrefix(inChart, "crds/"), changing[inChart]
		parsed, err := objects.Parse([]byte(bodies[i]))
		if err != nil {
			return nil, err
		}
		for _, object := range parsed {
			origins.Add(object, origin)
		}
	}
	return origins, nil
}
