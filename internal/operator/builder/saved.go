package builder

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hookproof/hookproof/internal/host/cache"
	"github.com/hookproof/hookproof/internal/platform/images"
	"github.com/hookproof/hookproof/pkg/report"
)

// record lies beside each saved image. It names the image's ID, so that it cannot vouch for another in the same file.
type record struct {
	ID     string        `json:"id"`
	Origin report.Origin `json:"origin"`
}

const recordSuffix = ".json"

var notForFileNames = regexp.MustCompile(`[^\w.-]+`)

// file holds no path, since the folder travels between machines.
func (o Order) file() string {
	return notForFileNames.ReplaceAllString(strings.Join([]string{o.Name, strings.Join(o.commands, " "), o.arch}, " "), "_") + ".tar"
}

// Save writes images into a folder, each with its origin, for runs on other machines.
func Save(built []Image, folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	written := map[string]string{}
	for _, image := range built {
		if written[image.file] == image.ID {
			continue
		}
		if written[image.file] != "" {
			return fmt.Errorf("two scenarios make different images under the name %s", image.Name)
		}
		if err := image.saveAs(filepath.Join(folder, image.file)); err != nil {
			return err
		}
		written[image.file] = image.ID
	}
	return nil
}

func (i Image) saveAs(path string) error {
	if err := i.Archive.CopyTo(path); err != nil {
		return err
	}
	return cache.Write(path+recordSuffix, func(out io.Writer) error {
		return json.NewEncoder(out).Encode(record{ID: i.ID, Origin: i.Origin})
	})
}

// load takes an image from a folder that Save filled. Without a record that fits, its origin is not known.
func (o Order) load(ctx context.Context, folder string) (Image, error) {
	path := filepath.Join(folder, o.file())
	archive, err := images.FromArchive(ctx, images.Tagged(o.Name), path)
	if err != nil {
		return Image{}, err
	}
	image := o.imageIn(archive)
	var saved record
	text, err := os.ReadFile(path + recordSuffix)
	if err == nil && json.Unmarshal(text, &saved) == nil && saved.ID == image.ID {
		image.Origin = saved.Origin
	}
	return image, nil
}
