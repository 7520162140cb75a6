package yamlfile

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookproof/hookproof/internal/testing/testfiles"
)

func TestLimits(t *testing.T) {
	flood, keys := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n", strings.Builder{}
	for i := 1; i < 30; i++ {
		flood += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for i := range MaxKeys + 1 {
		fmt.Fprintf(&keys, "k%d: 1\n", i)
	}
	for text, want := range map[string]string{
		flood:                          "f.yaml:7: more than the limit of 2000000 values",
		"a: &a [*a]":                   "f.yaml:1: the anchor a contains itself",
		keys.String():                  "f.yaml:1: more than the limit of 5000 keys",
		strings.Repeat("#", MaxSize+1): "larger than the limit of 8 MiB",
	} {
		file := filepath.Join(testfiles.Write(t, map[string]string{"f.yaml": text}), "f.yaml")
		_, readErr := Read(file)
		_, objectsErr := Objects([]string{file})
		for _, err := range []error{readErr, objectsErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
