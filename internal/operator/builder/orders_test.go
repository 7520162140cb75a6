package builder

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/platform/engine"
	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestAnUnlistedImageComesFromTheEngineOnlyIfTheNodeCannotPullIt(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	published, err := name.ParseReference(host + "/published:v1")
	// An engine that has every image, for amd64.
	program := filepath.Join(t.TempDir(), "engine")
	if err := errors.Join(err, remote.Write(published, empty.Image), os.WriteFile(program, []byte("#!/bin/sh\necho amd64\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	manifests, err := objects.Parse(fmt.Appendf(nil, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a},
  spec: {template: {spec: {containers: [{name: a, image: "%[1]s/built-here:v1"}, {name: b, image: "%[1]s/published:v1"}]}}}}`, host))
	if err != nil {
		t.Fatal(err)
	}
	orders := Orders{uses: usesIn(manifests, nil)}
	for _, test := range []struct {
		arch          string
		sealed, fails bool
		taken         int
	}{{"amd64", false, false, 1}, {"amd64", true, false, 2}, {"arm64", false, false, 0}, {"arm64", true, true, 0}} {
		local, err := orders.Unlisted(t.Context(), engine.Engine{Name: program, Arch: test.arch}, test.sealed)
		if (err != nil) != test.fails || len(local) != test.taken || test.taken > 0 && !strings.Contains(local[0].Name, "built-here") {
			t.Errorf("%+v: got %v, %v", test, local, err)
		}
	}
}

func TestAJobThatMakesTheCertificateIsNeverOfferedForDeletion(t *testing.T) {
	const job = "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: %s}}, spec: {template: {spec: {containers: [{image: %s, args: [%s]}]}}}}\n"
	text := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{image: op}]}}}}\n" +
		fmt.Sprintf(job, "create", "pre-install", "maker", "--secret-name=a") + fmt.Sprintf(job, "patch", "post-install", "maker", "--ca-bundle") +
		fmt.Sprintf(job, "greet", "post-install", "greeter", "hello")
	manifests, err := objects.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	orders := Orders{uses: usesIn(manifests, []scenario.Image{{Name: "op"}})}
	_, err = orders.Unlisted(t.Context(), engine.Engine{Name: "false", Arch: "amd64"}, true)
	advice := fmt.Sprint(err)
	if strings.Count(advice, "$patch: delete") != 1 || !strings.Contains(advice, `name: "greet", patch`) || strings.Count(advice, `- {name: "maker", go:`) != 1 {
		t.Error(advice)
	}
	built := scenario.Image{Name: "maker", Dockerfile: "Dockerfile"}
	orders = Orders{uses: usesIn(manifests, []scenario.Image{built})}
	if advice := orders.Advise(failure{built, errors.New("no base")}).Error(); strings.Contains(advice, "delete") || !strings.Contains(advice, "in place of dockerfile") {
		t.Error(advice)
	}
}
