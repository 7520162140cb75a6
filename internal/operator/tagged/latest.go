package tagged

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
)

var (
	// releaseTag has a prefix, as in chart/v0.15.1 or my-operator-1.2.3, and the version.
	releaseTag = regexp.MustCompile(`^(.*[/_@-])?v?(\d+\.\d+\.\d+)$`)
	word       = regexp.MustCompile(`[a-z0-9]+`)
)

// IsRelease reports whether a tag ends in a version. Projects use 0.0.0 as a placeholder.
func IsRelease(tag string) bool {
	match := releaseTag.FindStringSubmatch(tag)
	return match != nil && match[2] != "0.0.0"
}

// Latest returns the highest release that does not have the present commit. It need not be an ancestor,
// since many projects tag on release branches. Of several series of tags, it takes the one with the
// newest release among those that fit the package. With no release, it returns the nearest earlier tag, or nothing.
func Latest(ctx context.Context, location string) string {
	earlier := func(order string) []string {
		tags, _ := git(ctx, location, nil, "tag", "--list", "--sort="+order, "--no-contains", "HEAD") // outside a repository there is none
		return slices.DeleteFunc(strings.Fields(tags), func(tag string) bool { return !IsRelease(tag) })
	}
	newestFirst := earlier("-creatordate")
	if len(newestFirst) == 0 {
		nearest, err := git(ctx, location, nil, "describe", "--tags", "--abbrev=0", "--match=*[1-9]*", "HEAD^")
		if err != nil {
			return ""
		}
		return nearest
	}
	known := wordsFor(ctx, location)
	fits := func(tag string) bool {
		return !slices.ContainsFunc(word.FindAllString(strings.ToLower(prefixOf(tag)), -1), func(w string) bool { return !slices.Contains(known, w) })
	}
	series := prefixOf(newestFirst[max(slices.IndexFunc(newestFirst, fits), 0)])
	return lists.First(earlier("-version:refname"), func(tag string) bool { return prefixOf(tag) == series })
}

func prefixOf(tag string) string { return releaseTag.FindStringSubmatch(tag)[1] }

// wordsFor lists what the prefix of a package's own tags may say. Any other is for another part of the repository.
func wordsFor(ctx context.Context, location string) []string {
	root, _ := git(ctx, location, nil, "rev-parse", "--show-toplevel") // it has tags, so it is a repository
	below, _ := git(ctx, location, nil, "rev-parse", "--show-prefix")
	return word.FindAllString(strings.ToLower("helm chart charts release operator controller "+filepath.Base(root)+" "+below), -1)
}

// Lacking returns the first of some files of a repository that a tag does not have, or nothing.
func Lacking(ctx context.Context, tag string, files []string) string {
	for _, file := range files {
		name := "./"
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			name += filepath.Base(file)
		}
		if _, err := git(ctx, file, nil, "cat-file", "-e", "refs/tags/"+tag+":"+name); err != nil {
			return file
		}
	}
	return ""
}
