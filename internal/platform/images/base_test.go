package images

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/hookproof/hookproof/pkg/scenario"
)

func TestAnImageFromGoHasWhatItsBaseHas(t *testing.T) {
	for lacks, want := range map[string][2]bool{"": {true, true}, scenario.TimeZones: {false, true}, scenario.RootCertificates: {true, false}} {
		files := map[string]File{}
		image := GoImage{Dir: ".", HasBase: true, Contents: scenario.Contents{Lacks: []string{lacks}}}
		if err := image.addBase(t.Context(), files); err != nil {
			t.Fatal(err)
		}
		_, err := time.LoadLocationFromTZData("Europe/Rome", files["/usr/share/zoneinfo/Europe/Rome"].Content)
		hasRoots := x509.NewCertPool().AppendCertsFromPEM(files["/etc/ssl/certs/ca-certificates.crt"].Content)
		if got := [2]bool{err == nil, hasRoots}; got != want {
			t.Errorf("lacking %q, it has zones and roots: %v", lacks, got)
		}
	}
}

func TestAnImagesOwnFilesWinOverItsBase(t *testing.T) {
	files := map[string]File{rootsFile: {Source: "own"}, "/usr/share": {Source: "own"}}
	if err := (GoImage{Dir: ".", HasBase: true}).addBase(t.Context(), files); err != nil || len(files) != 2 || files[rootsFile].Source != "own" {
		t.Errorf("got %d files, %v", len(files), err)
	}
}
