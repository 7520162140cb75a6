package redact

import (
	"regexp"
	"strings"
)

var (
	secretName = regexp.MustCompile(`(?i)passw|passphrase|pwd|token|secret|credential|auth|licen[sc]e|(api|access|private|signing|encryption)[-_.]?key|^key$|(^|[-_.])(pass|pw)$|(?-i:[a-z]Pass$)`)
	// These hold the name of a secret thing, or a setting about one.
	pointerName = regexp.MustCompile(`(?i)(names?|namespace|ref|path|file|dir|type|mode|method|url|image|repository|tag|policy|user)$|^existing|pullsecret`)
	// Such as my-webhook-tls or tls.key, which `tlsSecret` and `key` often hold.
	plainWords  = regexp.MustCompile(`^[a-z]+([-./][a-z]+)*$`)
	mayNameOne  = regexp.MustCompile(`(?i)^key$|(tls|certs?|certificate|ca|webhook|serving)[-_.]?secret$`)
	eitherName  = regexp.MustCompile(`(?i)secret$|^key$`)
	generated   = regexp.MustCompile(`^[\w+=-]{20,}$`)
	mixedRun    = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]+\d`)
	flagOrEntry = regexp.MustCompile(`^-{0,2}([\w.-]+)=(.+)$`)
)

// SecretsIn picks, from a chart's values or a manifest, the text that may be secret: by its name,
// also as a variable or a flag, because it looks generated, or because it is the password of a login.
func SecretsIn(value any) [][]byte { return secretsUnder("", value) }

func secretsUnder(name string, value any) (secrets [][]byte) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if variable, named := value["name"].(string); named && key == "value" {
				key = variable
			} else if secretName.MatchString(name) && !eitherName.MatchString(name) && !pointerName.MatchString(name) {
				key = name + "." + key // all under `credentials` is one
			}
			secrets = append(secrets, secretsUnder(key, item)...)
		}
	case []any:
		for i, item := range value {
			key := name
			if flag, _ := value[max(0, i-1)].(string); i > 0 && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") {
				key = flag
			}
			secrets = append(secrets, secretsUnder(key, item)...)
		}
	case string:
		if match := flagOrEntry.FindStringSubmatch(value); match != nil {
			secrets = secretsUnder(match[1], match[2])
		}
		if isCredential(name, value) {
			return append(secrets, []byte(value))
		}
		for _, credential := range credentialsIn(value) {
			secrets = append(secrets, []byte(credential))
		}
	}
	return secrets
}

// isCredential goes by a value's name, or by its looking generated.
func isCredential(name, value string) bool {
	namesAnObject := mayNameOne.MatchString(name) && plainWords.MatchString(value)
	named := secretName.MatchString(name) && !namesAnObject && !strings.HasPrefix(value, "--")
	return !pointerName.MatchString(name) && (named || looksGenerated(value))
}

func looksGenerated(value string) bool {
	return generated.MatchString(value) && mixedRun.MatchString(value)
}
