package scenario_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPublishedChartTakesThePresentValues(t *testing.T) {
	remote := strings.Replace(clean, "chart: chart", "chart: oci://example.com/a\n    release: mine", 1)
	for text, want := range map[string]string{
		remote + "upgradeFrom: {published: {version: 1.20}}":                                     " oci://example.com/a 1.20",
		clean + "upgradeFrom: {published: {chart: a, repo: 'https://example.com', version: v1}}": "https://example.com a v1",
	} {
		loaded, err := load(t, t.TempDir(), text)
		if err != nil {
			t.Fatal(err)
		}
		earlier := loaded.UpgradeFrom.Install.Helm
		if got := strings.Join([]string{earlier.Repo, earlier.Chart, earlier.Version}, " "); got != want || earlier.Values["since"] == nil || loaded.Install.Helm.Version != "" {
			t.Errorf("got %+v, and for the present %+v", earlier, loaded.Install.Helm)
		}
	}
}

func TestMistakesAboutTheEarlierReleaseAndTheNodes(t *testing.T) {
	for more, want := range map[string]string{
		"tag: v1": "demo.yaml:14: tag belongs under upgradeFrom",
		"upgradeFrom: {tag: v1, published: {version: v1}}":           "one of tag, published and install",
		"upgradeFrom: {tag: v1, install: {helm: {chart: chart}}}":    "one of tag, published and install",
		"upgradeFrom: {tag: v1, images: [{name: a}]}":                "the images are the present ones",
		"upgradeFrom: {published: {version: v1}}":                    "published needs chart",
		"upgradeFrom: {published: {chart: 'oci://example.com/one'}}": "needs a version",
		"nodes: 0": "from 1 to 5",
		"nodes: 6": "from 1 to 5",
	} {
		if _, err := load(t, t.TempDir(), clean+more); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", more, err, want)
		}
	}
}
