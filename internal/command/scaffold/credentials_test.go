package scaffold

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestNoCredentialOfTheRepositoryIsWritten(t *testing.T) {
	dir := repository(t, map[string]string{
		"deploy/all.yaml": deployments("image: x.io/op"), ".gitignore": ".env", ".env": "EDITION=leak1\nOWNER=leak2",
		"Makefile": "-include .env\nDB_PASSWORD = leak3xx\nop:\n\tgo build -ldflags '-X main.edition=$(EDITION) -X main.db=$(DB_PASSWORD) -X main.apiKey=leak4 -X main.v=1.2' -o bin/op ./cmd/hooks\n" +
			"image:\n\tdocker build -t x.io/op --build-arg OWNER=$(OWNER) --build-arg TOKEN=leak5xx .",
		"Dockerfile": bare + "ARG OWNER TOKEN\nENV OWNER=$OWNER FROM_ARG=a-$TOKEN DB_PASS=leak6 DB=op:leak7@tcp(db)/app LEVEL=debug\nCOPY bin/op /op\n" +
			"ADD https://x.test/a?token=leak8 /data/\nENTRYPOINT [\"/op\", \"--token=leak9\"]\nCMD [\"--password\", \"leak10\", \"serve\"]",
	})
	text, s := initIn(t, dir, "deploy")
	image := s.Images[0]
	if strings.Contains(text, "leak") || !strings.Contains(text, "left out: -X main.db, -X main.apiKey, DB, DB_PASS, FROM_ARG, the arguments") ||
		image.LDFlags != "-X main.v=1.2" || image.With.Env["LEVEL"] != "debug" || !slices.Equal(image.With.Cmd, []string{"--password", standIn, "serve"}) {
		t.Errorf("got\n%s", text)
	}
}

func TestCredentialsInSetGetAStandIn(t *testing.T) {
	dir := testfiles.Write(t, offByDefault("true"))
	text, s := initIn(t, dir, "chart", `a=b\,c,db.password=leak\,1,d={e,f}`, "tokens={leak2,leak3}", "env[0].name=DB_PASS", "env[0].value=leak4")
	want := []string{`a=b\,c,db.password=fill-in,d={e,f}`, "tokens={fill-in}", "env[0].name=DB_PASS", "env[0].value=fill-in"}
	if strings.Contains(text, "leak") || !slices.Equal(s.Install.Helm.Set, want) || !strings.Contains(text, "has a stand-in: db.password") {
		t.Errorf("got\n%s", text)
	}
}

func TestErrorsDoNotQuoteSet(t *testing.T) {
	files := offByDefault("true")
	files["chart/templates/fail.yaml"] = `{{ fail (printf "refused %v and %v" .Values.a .Values.b) }}`
	dir := testfiles.Write(t, files)
	for _, set := range []string{"a=leak", "a=leak,b=leak", "a=leak-of-some-length", `a=leak\,leak`, "a={leak1,leak2}"} {
		if err := Write(t.Context(), io.Discard, Request{Paths: []string{dir + "/chart"}, Set: []string{set}}); err == nil || strings.Contains(err.Error(), "leak") || !strings.Contains(err.Error(), "refused") {
			t.Errorf("%s: got %v", set, err)
		}
	}
}

func TestIgnoredManifestsAreNeitherCasesNorCRDs(t *testing.T) {
	crd := func(plural, kind string) string {
		return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " + plural + ".op.test}\nspec: {names: {kind: " + kind + "}, versions: [{name: v1, served: true}]}"
	}
	thing := "{apiVersion: op.test/v1, kind: Thing, metadata: {name: a}}"
	dir := repository(t, map[string]string{
		".gitignore": "local*\n/dist", "dist/all.yaml": deployments("image: x.io/op") + "---\n" + thing,
		"crds/a.yaml": crd("things", "Thing"), "crds/b.yaml": crd("others", "Other"), "crds/local.yaml": crd("locals", "Local"),
		"samples/a.yaml": thing, "samples/local.yaml": thing,
	})
	text, _ := initIn(t, dir, "dist")
	if strings.Contains(text, "local.yaml") || !strings.Contains(text, "  - ./crds/a.yaml\n  - ./crds/b.yaml\n") || !strings.Contains(text, "  - ./samples/a.yaml\n") {
		t.Errorf("got\n%s", text)
	}
}

func TestAnInterruptedInitPrintsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	if err := Write(ctx, &out, Request{Paths: []string{testfiles.Write(t, offByDefault("true")) + "/chart"}}); !errors.Is(err, context.Canceled) || out.Len() > 0 {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
