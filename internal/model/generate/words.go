package generate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hookproof/hookproof/internal/host/lists"
)

// Words is what an operator says, in its source and in its denials. Each word is filed under the name
// beside which it stood, and is tried for the fields of that name. Reading a nil one gives nothing.
// Several goroutines may read it while none adds to it.
type Words struct {
	// Keys are those of labels and annotations, the likeliest first.
	Keys []Key

	constants map[string][]string
	bounds    map[string][]int64
	// all has each constant once.
	all []string
}

// Key is that of a label or an annotation.
type Key struct {
	Name string
	// In is Labels or Annotations, or empty if that is not known.
	In string
	// Values are those that it is compared with.
	Values []string
}

// The maps that have keys.
const (
	Labels      = "labels"
	Annotations = "annotations"
)

// These bound the memory, and the objects that are made of words.
const (
	maxKeys      = 300
	maxNames     = 20_000
	maxConstants = 2_000
	wordsPerName = 8
)

// Clone returns words that can be added to without changing these. It is never nil.
func (w *Words) Clone() *Words {
	if w == nil {
		return &Words{}
	}
	return &Words{Keys: slices.Clone(w.Keys), constants: maps.Clone(w.constants), bounds: maps.Clone(w.bounds), all: slices.Clone(w.all)}
}

// AddKey takes only what Kubernetes allows as a key. Of one that is known it takes the values.
func (w *Words) AddKey(key Key) {
	index := slices.IndexFunc(w.Keys, func(known Key) bool { return known.Name == key.Name })
	if index < 0 {
		if len(w.Keys) == maxKeys || len(validation.IsQualifiedName(key.Name)) > 0 {
			return
		}
		index = len(w.Keys)
		w.Keys = append(w.Keys, Key{Name: key.Name, In: key.In})
	}
	known := &w.Keys[index]
	if known.In != key.In && key.In != "" {
		known.In = ""
	}
	for _, value := range key.Values {
		if IsPlainWord(value) {
			known.Values = withNew(known.Values, value, wordsPerName)
		}
	}
}

// AddConstant takes only a plain word, which is no address and does not look generated.
func (w *Words) AddConstant(name, text string) {
	if !IsPlainWord(text) || stem(name) == stem(text) || len(w.constants) == maxNames {
		return
	}
	if w.constants == nil {
		w.constants = map[string][]string{}
	}
	w.constants[stem(name)] = withNew(w.constants[stem(name)], text, wordsPerName)
	w.all = withNew(w.all, text, maxConstants)
}

// AddBound takes a number that something of a name is compared with.
func (w *Words) AddBound(name string, bound int64) {
	if bound > Large || len(w.bounds) == maxNames {
		return
	}
	if w.bounds == nil {
		w.bounds = map[string][]int64{}
	}
	w.bounds[stem(name)] = withNew(w.bounds[stem(name)], bound, wordsPerName/2)
}

// withNew never writes to the list's array, which a clone may share.
func withNew[T comparable](list []T, item T, limit int) []T {
	if len(list) >= limit || slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// Hear takes the bounds and the names in a denial, as words for the field that it is about.
func (w *Words) Hear(field Path, denial string) {
	for _, text := range namesIn(denial) {
		w.AddConstant(field.name(), text)
	}
	for _, text := range anyNumber.FindAllString(echoes.ReplaceAllString(denial, ""), wordsPerName) {
		bound, _ := strconv.ParseInt(text, 10, 64) // it has nine digits at most
		w.AddBound(field.name(), bound)
	}
}

// Constants lists those that were filed under a name or else under its end, as "accessMode" and "mode" end volumeAccessMode.
func (w *Words) Constants(name string) []string {
	if w == nil || placeName.MatchString(name) {
		return nil
	}
	for parts := NameParts(name); len(parts) > 0; parts = parts[1:] {
		if constants := w.constants[stem(strings.Join(parts, ""))]; len(constants) > 0 {
			return constants
		}
	}
	return nil
}

func (w *Words) boundsOf(name string) []int64 {
	if w == nil {
		return nil
	}
	return w.bounds[stem(name)]
}

var joiners = strings.NewReplacer("_", "", "-", "", ".", "", "/", "")

// stem is the same for MAX_SIZE, maxSize and maxSizes.
func stem(name string) string {
	return strings.TrimSuffix(strings.ToLower(joiners.Replace(name)), "s")
}

// NameParts splits a name such as accessMode or ACCESS_MODE into its words, in lower case.
func NameParts(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, letter := range name {
		if unicode.IsUpper(letter) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(letter))
		previous = letter
	}
	return strings.FieldsFunc(spaced.String(), func(letter rune) bool { return !unicode.IsLetter(letter) && !unicode.IsDigit(letter) })
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z]+\d{0,3}([-_]?[A-Za-z]+\d{0,3})?([-_][A-Za-z]+){0,3}$`)
	// knownHost has the hosts that need no dot.
	knownHost = regexp.MustCompile(`(?i)^(localhost|metadata|kubernetes|instance-data|ip6-.*)$`)
	// placeName is that of a field whose value a handler may connect to. Within a cluster any word can be a host.
	placeName = regexp.MustCompile(`(?i)(url|uri|endpoint|proxy|(host|domain|server)(name)?|addr|address|addresse|registry|repository|image|broker)s?$`)
	address   = regexp.MustCompile(`://.|\d+\.\d+\.\d+\.\d+|::|\.[a-z]+:\d`)
	// echoes are the parts of a denial that repeat the request.
	echoes = regexp.MustCompile(`(Invalid|Unsupported|Duplicate) value: ("(\\.|[^"\\])*"|\[.*?\]|[^:]*)|\[\d+\]`)
	// choices is a list of values with no quotes, as in "must be Fast, Slow or Off".
	choices   = regexp.MustCompile(`(?:one of|must be(?: either)?|(?:values|options)(?: are)?|expected):? [\[(]?([\w-]+(?:(?:, or |, and |, ?| or | and | ?\| ?)[\w-]+)+)`)
	example   = regexp.MustCompile(`(?:such as|e\.g\.|for example),? ([\w./-]*\w)(?:$|[^\w:])`)
	separator = regexp.MustCompile(`, or |, and |, ?| or | and | ?\| ?`)
)

// IsPlainWord reports whether a text is a few words such as ReadWriteOnce or us-east, and so neither an address nor generated.
func IsPlainWord(text string) bool {
	const longest = 32
	return len(text) <= longest && plainWord.MatchString(text) && !knownHost.MatchString(text)
}

// namesIn lists the values that a message quotes or offers, other than addresses.
func namesIn(message string) (names []string) {
	message = echoes.ReplaceAllString(message, "")
	for _, match := range slices.Concat(quotedWord.FindAllStringSubmatch(message, -1), example.FindAllStringSubmatch(message, -1)) {
		names = append(names, match[1])
	}
	for _, match := range choices.FindAllStringSubmatch(message, -1) {
		names = append(names, separator.Split(match[1], -1)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return address.MatchString(name) || knownHost.MatchString(name) })
}

// quotes lists the values that the words suggest for a field: its constants, and each bound with its neighbours.
func (s *Schema) quotes(name string, value any, words *Words) (others []any) {
	if len(s.Enum) > 0 || words == nil {
		return nil
	}
	switch value := value.(type) {
	case string:
		candidates := slices.Clone(words.Constants(name))
		for _, bound := range words.boundsOf(name) {
			if bound > 1 && bound < maxLength {
				candidates = append(candidates, strings.Repeat("a", int(bound)), strings.Repeat("a", int(bound)+1))
			}
		}
		return asValues(lists.Where(candidates, func(text string) bool { return formats[s.Format] == "" && s.allowsText(text) }))
	case int64:
		for _, bound := range words.boundsOf(name) {
			others = append(others, s.allowedIntegers(bound-1, bound, bound+1)...)
		}
	case []any:
		others = s.quotedLists(name, value, words)
	}
	return others
}

// quotedLists has each constant beside the list's items, and makes the list as long as each bound and longer.
func (s *Schema) quotedLists(name string, items []any, words *Words) (others []any) {
	if len(items) == 0 {
		return nil
	}
	if _, isText := items[0].(string); isText {
		for _, text := range s.Items.describing(items[0]).quotes(name, items[0], words) {
			others = append(others, append(slices.Clip(items), text))
		}
	}
	for _, bound := range words.boundsOf(name) {
		if bound < 2 || bound >= maxItems || int(bound) < len(items) {
			continue
		}
		longer := slices.Clip(items)
		for len(longer) <= int(bound) {
			longer = append(longer, s.another(items[0], len(longer)))
		}
		others = append(others, longer[:bound:bound], longer)
	}
	return slices.DeleteFunc(others, func(list any) bool { return s.MaxItems != nil && len(list.([]any)) > *s.MaxItems })
}
