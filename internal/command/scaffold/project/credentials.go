package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/model/redact"
)

var (
	// credentialName is about the end of a name, in lower case and with _ between its words.
	credentialName = regexp.MustCompile(`(^|_)(pass|pw|pat|pin|key|dsn|salt|creds?|bearer|cookie)$`)
	wordStart      = regexp.MustCompile(`([a-z\d])([A-Z])|[-.]`)
	credentialForm = regexp.MustCompile(strings.Join([]string{
		`\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k[-_](live|test|proj|ant)[-_]|hvs\.|dckr_pat_|AIza)[\w-]{8,}`, // the prefixes of services
		`\b(AKIA|ASIA)[A-Z\d]{16}`,
		`[^\s:/]+:\S+@(tcp|unix)?[(/]`,          // a database's address
		`://\S+/[\w:-]*[a-z]\w*[A-Z][\w-]{12,}`, // a URL with a generated part, such as a chat's hook
		`://(hooks\.|\S*/webhooks?\w*/)\S+/\S{16,}`,
		`(?i:\b(bearer|basic) [\w.+/=-]{8,})`,
	}, "|"))
	innerSetting = regexp.MustCompile(`([\w.-]+)"?(?:=|": *)["']?([^\s;&,"']+)`)
	// harmless is a switch, a small number, a duration or a path, whatever its name.
	harmless = regexp.MustCompile(`^(|(?i:true|false|null|yes|no|on|off|none)|\d{1,3}|\d+(ms|s|m|h)|\.{0,2}/[a-z\d._/-]*)$`)
)

// IsCredential reports whether a setting looks like a credential: by its name, by its form, or because
// the project's files gave the value to a variable with such a name.
func (p *Project) IsCredential(name, value string) bool {
	if harmless.MatchString(value) {
		return false
	}
	isInner := func(match []string) bool { return isNamedAsCredential(match[1], match[2]) }
	return isNamedAsCredential(name, value) || credentialForm.MatchString(value) || p.Redact(value) != value ||
		slices.ContainsFunc(innerSetting.FindAllStringSubmatch(value, -1), isInner)
}

func isNamedAsCredential(name, value string) bool {
	if harmless.MatchString(value) {
		return false
	}
	var nested any = value
	for _, key := range slices.Backward(strings.SplitN(name[strings.LastIndex(name, "/")+1:], ".", 10)) {
		nested = map[string]any{key: nested}
	}
	words := strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
	return credentialName.MatchString(words) && !namesAKey.MatchString(words) || len(redact.SecretsIn(nested)) > 0
}

// namesAKey is for the keys of labels and maps, which are no secret.
var namesAKey = regexp.MustCompile(`(label|annotation|topology|selector|taint|tolerations?|expressions|ref)[\d\[\]]*_key$`)

// Redact strikes the credentials that the project's files have named out of a text.
func (p *Project) Redact(text string) string { return p.secrets.Text(text) }

// noteVariable remembers a credential, which may reach the scenario under another name.
func (p *Project) noteVariable(name, value string) {
	const longest = 512 // a longer credential is told by its form
	// A value is judged by the name alone here, or a commit's hash would count.
	if len(name)+len(value) < longest && !harmless.MatchString(value) && isNamedAsCredential(name, "some text") {
		p.secrets.Learn([]byte(value))
	}
}
