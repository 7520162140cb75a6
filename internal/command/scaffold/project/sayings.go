package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/model/generate"
)

// maxSource bounds the bytes that are searched for words, and so the time, however large the repository is.
const maxSource = 6 << 20

var (
	sourceFile = regexp.MustCompile(`\.(go|py|[cm]?js|ts|rs|java|kt|scala|groovy|rb|cs|fs|php|exs?|lua|swift|c|cc|cpp|h|hpp|rego|ya?ml)$`)
	// noise is tests, what is generated, and other people's code.
	noise = regexp.MustCompile(`(^|/)(\.[^/]*|__tests__|spec|mocks?|fakes?|fixtures?|hack|venv|site-packages|crds?)/|` +
		`(^|/)(test_|zz_|conftest\.|mock_|fake_)[^/]*$|([_.](tests?|spec|pb|pb2|min|gen|generated)|Tests?|IT)\.\w+$`)
	aboutAdmission = regexp.MustCompile(`(?i)webhook|admission|admit|valid|mutat|default|inject|annotation|label|const|types|(^|/)apis?/`)
)

// Words reads the constants, the bounds and the keys of labels and annotations in the source around Home and some
// further places, in any language. It takes no credential, and no address.
func (p *Project) Words(places ...string) *generate.Words {
	scanner := newScanner(p)
	left := maxSource
	for _, file := range p.sourceAround(places) {
		text := p.read(file)
		left -= len(text)
		if left < 0 {
			break
		}
		if isYAML(file) {
			scanner.readSettings(text)
		} else {
			scanner.readSource(text)
		}
	}
	return scanner.finish()
}

func isYAML(file string) bool {
	return strings.HasSuffix(file, ".yaml") || strings.HasSuffix(file, ".yml")
}

// sourceAround lists the files to read, those first whose names have to do with admission.
func (p *Project) sourceAround(places []string) []string {
	homes := []string{p.Home}
	for _, place := range places {
		if p.Root != "" && strings.HasPrefix(place+string(filepath.Separator), p.Root+string(filepath.Separator)) {
			homes = append(homes, p.homeOf(place))
		}
	}
	var first, others, settings []string
	for _, file := range p.Files {
		if !sourceFile.MatchString(filepath.Ext(file)) {
			continue
		}
		index := slices.IndexFunc(homes, func(home string) bool { return strings.HasPrefix(file, home+string(filepath.Separator)) })
		if index < 0 {
			continue
		}
		switch name := file[len(homes[index])+1:]; {
		case noise.MatchString(name), isExample(name):
		case isYAML(name):
			settings = append(settings, file)
		case aboutAdmission.MatchString(name):
			first = append(first, file)
		default:
			others = append(others, file)
		}
	}
	return slices.Concat(first, others, settings)
}

// isExample does not count the folders of a Java package, such as com/example.
func isExample(name string) bool {
	folders, _, _ := strings.Cut(name, "src/main/")
	return notShipped.MatchString(folders)
}
