// Package redact keeps keys and tokens out of what is printed and stored.
package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
)

const mark = "[redacted]"

var (
	webToken = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	encoded  = regexp.MustCompile(`[A-Za-z0-9+/]{48,}(\r?\n[A-Za-z0-9+/]{48,})*={0,2}`) // the base64 program wraps its lines
)

// forms each have three groups: what comes before a secret, the secret, and what follows it.
var forms = []*regexp.Regexp{
	regexp.MustCompile(`(?s)()(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$))()`),
	regexp.MustCompile(`()(` + webToken.String() + `)()`),
	// All up to the last @ of the host's part, since a token may stand as the user, and a user may have an @.
	regexp.MustCompile(`(://)([^/\s"]+)(@)`),
	regexp.MustCompile(`(?i)([?&;][\w.-]*(?:token|key|secret|passw|sig|auth|credential)[\w.-]*=)([^&\s"']+)()`),
	// The connection strings of MySQL and of PostgreSQL. Our own advice has … for a value.
	regexp.MustCompile(`(\w:)([^\s"]+)(@(?:tcp|unix)\()`),
	regexp.MustCompile(`(?i)(passw(?:or)?d=)([^&\s"'…]+)()`),
}

// Text removes what can be told by its form: private keys and JSON web tokens, base64-encoded ones
// too, and the logins and tokens in URLs and connection strings.
func Text(text string) string { return replaceForms(text, struck) }

func struck(string) string { return mark }

func replaceForms(text string, with func(secret string) string) string {
	for _, form := range forms {
		text = form.ReplaceAllStringFunc(text, func(found string) string {
			groups := form.FindStringSubmatch(found)
			return groups[1] + with(groups[2]) + groups[3]
		})
	}
	return encoded.ReplaceAllStringFunc(text, func(run string) string {
		// The run may begin with letters that are not part of the encoding.
		for offset := range 4 {
			decoded, _ := base64.StdEncoding.DecodeString(run[offset:]) // what it could decode is enough
			if bytes.Contains(decoded, []byte("PRIVATE KEY")) || webToken.Match(decoded) {
				return with(run)
			}
		}
		return run
	})
}
