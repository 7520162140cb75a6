package project

import (
	"path"
	"regexp"
	"strings"

	"github.com/hookproof/hookproof/pkg/scenario"
)

// shortages has the bases that come without a part. Any other base is taken to have it, as distroless and ko's do.
var shortages = []struct {
	part string
	// bases are the last parts of the images' names, and brings matches a RUN or a COPY that may add the part.
	bases, brings *regexp.Regexp
}{
	{scenario.TimeZones, regexp.MustCompile(`^(scratch|busybox|alpine|ubuntu)$`), regexp.MustCompile(`tzdata|zoneinfo`)},
	{scenario.RootCertificates, regexp.MustCompile(`^(scratch|busybox|debian|ubuntu|ubi\d*-micro)$`), regexp.MustCompile(`ca-cert|/etc/(ssl|pki)|\bapt(-get)? .*install`)},
}

// baseLacks lists the parts that neither a stage's base has nor its instructions add.
func baseLacks(last *stage) (parts []string) {
	name, _, _ := strings.Cut(last.base, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	var instructions []string
	for _, s := range last.lineage() {
		for _, command := range s.runs {
			instructions = append(instructions, command.script)
		}
		for _, c := range s.copies {
			instructions = append(instructions, c.source, c.target)
		}
	}
	for _, shortage := range shortages {
		if shortage.bases.MatchString(name) && !shortage.brings.MatchString(strings.Join(instructions, "\n")) {
			parts = append(parts, shortage.part)
		}
	}
	return parts
}
