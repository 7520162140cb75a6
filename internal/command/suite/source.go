package suite

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hookproof/hookproof/internal/host/provenance"
	"github.com/hookproof/hookproof/internal/operator/builder"
	"github.com/hookproof/hookproof/pkg/report"
)

const defaultArtifacts = "artifacts"

func (o Options) repositoryOf(scenarioFile string) provenance.Repository {
	return provenance.Holding(scenarioFile, cmp.Or(o.Artifacts, defaultArtifacts), o.Built)
}

// noteSource records the commit at which the plan read the package and, for a shard, its values.
func (r *Run) noteSource() (err error) {
	tested := &r.report.Tested
	tested.Commit, tested.Dirty = r.plan.source.Commit, r.plan.source.Dirty
	if r.plan.shard != nil && !r.plan.isPart {
		tested.Values, err = r.plan.fingerprint()
	}
	return err
}

// fingerprintRounds makes each guess at a password among the values as costly as one at a stored password.
const fingerprintRounds = 600_000

// fingerprint tells whether two shards had the same Helm values and patches, which can be secret.
func (p *Plan) fingerprint() (string, error) {
	path := p.Path.Describe()
	text, err := json.Marshal([]any{path.Values, p.Scenario.Install.Patches})
	if err != nil {
		return "", err
	}
	key, err := pbkdf2.Key(sha256.New, string(text), []byte(p.Scenario.Name+" "+path.Digest), fingerprintRounds, 16)
	return fmt.Sprintf("pbkdf2:%x", key), err
}

// noteImages records the scenario's images, and where those of the present release came from.
func (r *Run) noteImages(present, earlier []builder.Image) {
	tested := &r.report.Tested
	tested.Images, tested.EarlierImages = builder.IDs(present), builder.IDs(earlier)
	tested.Origins = map[string]report.Origin{}
	for _, image := range present {
		tested.Origins[image.Name] = image.Origin
	}
	for _, image := range slices.Concat(present, earlier) {
		r.compareCommit(image)
	}
}

// compareCommit makes the run dirty unless an image is of the package's commit, in a clean tree.
func (r *Run) compareCommit(image builder.Image) {
	source, origin := r.plan.source, image.Origin
	switch {
	case source.Commit == "":
		return
	case origin.Commit == "":
		r.note("no commit is recorded for the image " + image.Name + "; build it again")
	case origin.Commit != source.Commit:
		r.note(fmt.Sprintf("the image %s is of the commit %.12s, and the package of %.12s", image.Name, origin.Commit, source.Commit))
	case origin.Dirty && !source.Dirty:
		r.note("the image " + image.Name + " was made while the repository had changes")
	default:
		return
	}
	r.report.Tested.Dirty = true
}
