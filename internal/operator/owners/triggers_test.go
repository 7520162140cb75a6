package owners

import (
	"encoding/base64"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/judge/checktest"
	"github.com/hookproof/hookproof/internal/model/pki"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/operator/install"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestTheTriggersThatAreTried(t *testing.T) {
	const destructive = "{secret: empty} {secret: delete} {restart: true} {secret: empty, restart: true} {secret: delete, restart: true}"
	nextYear := time.Now().AddDate(2, 0, 0)
	for _, test := range []struct {
		caKey       int
		annotations map[string]string
		want        string
	}{
		{keyBeside, nil, "{secret: age} {secret: age, restart: true} " + destructive},
		{keyNowhere, map[string]string{"issued": "2020-01-01", "expired": "2020-01-01", "revision": "9999999999"}, destructive},
		{keyNowhere, map[string]string{"a/not-after": nextYear.Format(time.DateOnly)}, `{patch: {"metadata":{"annotations":{"a/not-after":"2001-01-01"}}}} `},
		{keyNowhere, map[string]string{"expires": strconv.FormatInt(nextYear.Unix(), 10)}, `{patch: {"metadata":{"annotations":{"expires":"978307200"}}}} `},
	} {
		f := newFixture(t, test.caKey)
		f.backend.Secret.Annotations = test.annotations
		seeker := f.owner(scenario.Certificates{Owner: "operator"}).(Seeker)
		var lines []string
		for _, trigger := range seeker.Triggers(f.backend) {
			lines = append(lines, strings.TrimPrefix(webhooks.Search{Worked: trigger}.Line(), "renew: "))
		}
		if got := strings.Join(lines, " "); !strings.HasPrefix(got, test.want) || !strings.HasSuffix(got, destructive) {
			t.Errorf("%v: got %s", test.annotations, got)
		}
		if seeker.Keep(f.backend, scenario.Trigger{Secret: "empty"}); len(seeker.Triggers(f.backend)) > 0 {
			t.Error("a trigger that has worked is sought again")
		}
	}
}

// chart is an install path that ships nothing.
type chart struct{ reapplied }

func (chart) Objects() ([]*unstructured.Unstructured, error) { return nil, nil }
func (chart) Describe() install.Description {
	return install.Description{Namespace: checktest.Namespace}
}

func TestTheUserPassesValues(t *testing.T) {
	for _, values := range []scenario.CertificateValues{{CA: "ca", Base64: []string{"ca"}}, {CA: "ca", Cert: "tls.crt", Key: "tls.key", Base64: []string{"ca"}}} {
		f := newFixture(t, keyNowhere)
		f.env.Path, f.env.Edits = chart{reapplied{f: f}}, &install.Edits{}
		owner := f.owner(scenario.Certificates{Owner: "user", Secret: "mine", Values: &values, Keys: scenario.Keys{Cert: "tls.crt", Key: "tls.key"}})
		f.must(owner.Prepare(t.Context(), f.env))
		given, givesPair := f.env.Edits.Values(), values.Cert != ""
		ca, _ := base64.StdEncoding.DecodeString(given["ca"])
		if len(pki.Parse(ca)) != 1 || len(f.asked) > 0 || (len(f.secret("mine").Data) == 0) != givesPair {
			t.Errorf("%+v: before the install it did %q, and gave %d values", values, f.asked, len(given))
		}
		if pair := pki.FindPair(pki.Parse([]byte(given["tls.crt"])), []byte(given["tls.key"])); (pair != nil) != givesPair {
			t.Errorf("%+v: the pair", values)
		}
		// A new leaf needs an upgrade only where it is a value.
		_, err := owner.Renew(t.Context(), f.env, f.backend, false)
		if f.must(err); (len(f.asked) == 1) != givesPair {
			t.Errorf("%+v: for a new leaf it did %q", values, f.asked)
		}
	}
}
