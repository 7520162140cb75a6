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

// withComments returns a render by Helm 3 with no patches, since those lose the comments.
func (p *path) withComments() (string, error) {
	if p.text != "" && p.sdk == (helm3{}) && len(p.edits.Changes()) == 0 {
		return p.text, nil
	}
	manifests, err := helm3{}.install(context.Background(), p.unedited())
	return strings.Join(manifests, "\n---\n"), withoutValues(err, p.current)
}

func (p *path) Origins() (install.Origins, error) {
	text, err := p.withComments()
	if err != nil {
		return nil, err
	}
	origins, bodies := install.Origins{}, sourceLine.Split(text, -1)[1:]
	for i, match := range sourceLine.FindAllStringSubmatch(text, -1) {
		parsed, err := objects.Parse([]byte(bodies[i]))
		if err != nil {
			return nil, err
		}
		for _, object := range parsed {
			origins.Add(object, install.Origin{File: match[1]})
		}
	}
	return origins, nil
}
