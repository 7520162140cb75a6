package suite

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
)

// listed writes an archive, and returns its item for a scenario's images.
func listed(t *testing.T, name, arch string) string {
	image, err := images.New(arch, v1.Config{User: name})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := images.WriteArchive(filepath.Join(t.TempDir(), "image.tar"), map[string]v1.Image{name: image})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("{name: %q, archive: %q}", name, archive.Path)
}

func withRegistry(t *testing.T, options Options) Options {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	options.Registry = strings.TrimPrefix(server.URL, "http://") + "/team"
	return options
}

func TestOnlyAnImageThatRanCountsAsTested(t *testing.T) {
	t.Parallel()
	f := setUp{
		more:    "images: [" + listed(t, "widgets:v2", "amd64") + ", " + listed(t, "unused:v1", "amd64") + "]",
		options: withRegistry(t, only("installs")),
	}.run(t)
	f.exits(ExitPassed)
	tested := f.Report.Tested
	if got := fmt.Sprint(slices.Collect(maps.Keys(tested.Images)), slices.Collect(maps.Keys(tested.UnusedImages)), tested.PulledImages); got != "[widgets:v2] [unused:v1] map[]" {
		t.Errorf("got %s", got)
	}
	f.prints("no container ran the image unused:v1")
}

func TestAnImageOfAnotherArchitectureIsBlamedOnlyIfNothingWorks(t *testing.T) {
	t.Parallel()
	for port, want := range map[string]report.Status{"9443": report.Pass, "9444": report.Error} {
		f := setUp{
			edits:   []string{"9443", port},
			more:    quick + "\nimages: [" + listed(t, "widgets:v2", "arm64") + "]",
			options: withRegistry(t, only("served-chain-trusted")),
		}.run(t)
		if got := f.says("served-chain-trusted", want, ""); want == report.Error && !strings.Contains(got.Message, "is for arm64, and the cluster is amd64") {
			t.Error(got.Message)
		}
	}
}
