package images

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestANestedModuleIsBuiltFromItsVendorFolder(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	t.Setenv("GOPROXY", "off")
	dir := testfiles.Write(t, map[string]string{
		"go.mod":                        "module outer.test\ngo 1.26\n",
		"op/go.mod":                     "module inner.test\ngo 1.26\nrequire dep.test/dep v1.0.0\n",
		"op/vendor/modules.txt":         "# dep.test/dep v1.0.0\n## explicit; go 1.26\ndep.test/dep\n",
		"op/vendor/dep.test/dep/dep.go": "package dep\nconst Word = `from the vendor folder`\n",
		"op/cmd/main.go":                "package main\nimport \"dep.test/dep\"\nfunc main() { println(dep.Word) }\n",
	})
	archive, err := FromGo(t.Context(), "op:dev", GoImage{Dir: dir + "/op/cmd", Commands: []string{"/manager"}}, runtime.GOARCH)
	if err != nil {
		t.Fatal(err)
	}
	image, err := archive.Image("op:dev")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for files := tar.NewReader(mutate.Extract(image)); ; {
		header, err := files.Next()
		if err != nil {
			break
		}
		content, _ := io.ReadAll(files)
		got = append(got, fmt.Sprintf("%s %o %s %t", filepath.Clean(header.Name), header.Mode, header.Linkname, bytes.Contains(content, []byte("from the vendor folder"))))
	}
	if want := []string{"cmd 755  true", "manager 777 /cmd false", "tmp 1777  false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABuildDoesNotReplaceTheArchiveOfAnotherRun(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	var built []Archive
	for edit := range keptBuilds + 2 {
		archive, err := FromFiles(t.Context(), "op:dev", runtime.GOARCH, map[string]File{"/edit": {Content: []byte{byte(edit)}}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		built = append(built, archive)
	}
	kept := 0
	for _, archive := range built {
		if image, err := archive.Image("op:dev"); err == nil {
			kept++
			if id, err := image.ConfigName(); err != nil || id.String() != archive.IDs["op:dev"] {
				t.Errorf("%s holds %s (%v), and its run would report %s", archive.Path, id, err, archive.IDs["op:dev"])
			}
		}
	}
	if kept != keptBuilds {
		t.Errorf("%d archives are kept", kept)
	}
}
