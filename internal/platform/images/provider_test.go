package images

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func tinyImage(t *testing.T, arch string) (image v1.Image, id string) {
	t.Helper()
	layer, err := NewLayer(map[string]File{"/bin/program": {Content: []byte(arch)}})
	if err != nil {
		t.Fatal(err)
	}
	if image, err = New(arch, v1.Config{}, layer); err != nil {
		t.Fatal(err)
	}
	hash, err := image.ConfigName()
	if err != nil {
		t.Fatal(err)
	}
	return image, hash.String()
}

func TestPullsFromAMirrorWithTheHostsLogin(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != "me" || password != "secret" {
			response.Header().Set("WWW-Authenticate", "Basic")
			response.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(response, request)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()

	// kind pins this one by a digest that the mirror's copy does not have.
	node, _ := Node("1.37")
	var index v1.ImageIndex = empty.Index
	ids := map[string]string{}
	for _, arch := range []string{"amd64", "arm64"} {
		var image v1.Image
		image, ids[arch] = tinyImage(t, arch)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	tag, err := name.NewTag(host + "/mirror/kindest/node:v1.37.0")
	if err == nil {
		err = remote.WriteIndex(tag, index, remote.WithAuth(&authn.Basic{Username: "me", Password: "secret"}))
	}
	if err != nil {
		t.Fatal(err)
	}

	provider := Provider{Source: Auto, Mirror: host + "/mirror", Arch: "amd64"}
	if _, err := provider.Resolve(node).Archive(t.Context(), node); err == nil || !strings.Contains(err.Error(), "401") || !provider.NeedsSourceBuild(t.Context(), node) {
		t.Errorf("with no login: got %v", err)
	}
	login := fmt.Sprintf(`{"auths": {%q: {"username": "me", "password": "secret"}}}`, host)
	if err := os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(login), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second time, from the cache alone
		for provider.Arch = range ids {
			archive, err := provider.Resolve(node).Archive(t.Context(), node)
			if err != nil || archive.IDs[node.Images[0]] != ids[provider.Arch] || provider.NeedsSourceBuild(t.Context(), node) {
				t.Errorf("%s: got %v and %v", provider.Arch, archive, err)
			}
		}
		server.Close()
	}
	if got := (Provider{}).PullReference(node.Images[0]); !strings.HasPrefix(got, "docker.io/kindest/node:v1.37.0@sha256:") {
		t.Errorf("with no mirror: got %s", got)
	}
}

func TestSlotKeepsOnlyWholeArchives(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	slot, err := SlotFor(SourceBuilt, OLM, "amd64")
	if err != nil {
		t.Fatal(err)
	}
	image, _ := tinyImage(t, "amd64")
	builds := 0
	fill := func(inputs string, with v1.Image) (Archive, error) {
		return slot.Fill(t.Context(), inputs, func() (map[string]v1.Image, error) {
			builds++
			return map[string]v1.Image{OLMImage: with}, nil
		})
	}
	for _, inputs := range []string{"a", "a", "b"} {
		if _, err := fill(inputs, image); err != nil {
			t.Fatal(err)
		}
	}
	archive, inputs, found := slot.Find()
	if builds != 2 || inputs != "b" || !found {
		t.Fatalf("built %d times, and found %q", builds, inputs)
	}
	if err := os.Truncate(archive.Path, 100); err != nil {
		t.Fatal(err)
	}
	if _, _, found := slot.Find(); found {
		t.Error("an archive that is cut short is in use")
	}

	// A layer whose file vanishes breaks the write off in the middle.
	program := filepath.Join(t.TempDir(), "program")
	writeErr := os.WriteFile(program, []byte("x"), 0o600)
	layer, layerErr := NewLayer(map[string]File{"/program": {Source: program}})
	broken, err := New("amd64", v1.Config{}, layer)
	if err := errors.Join(writeErr, layerErr, err, os.Remove(program)); err != nil {
		t.Fatal(err)
	}
	_, err = fill("c", broken)
	if _, _, found := slot.Find(); err == nil || found {
		t.Errorf("after a broken write: got %v, and found is %t", err, found)
	}
}

func TestNodeName(t *testing.T) {
	for written, want := range map[string]string{
		"controller": "docker.io/library/controller:latest", "me/op:v1": "docker.io/me/op:v1",
		"example.com/op:dev": "example.com/op:dev", "localhost/op:dev": "localhost/op:dev", "localhost:5000/op": "localhost:5000/op:latest",
	} {
		if got := NodeName(written); got != want {
			t.Errorf("%s: got %s", written, got)
		}
	}
}
