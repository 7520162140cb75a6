// Package redact keeps keys and tokens out of what is printed and stored.
package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
)

const mark = "[redacted]"

var (
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)
	// All up to the last @ of the host's part, since a token may stand as the user, and a user may have an @.
	urlLogin = regexp.MustCompile(`://[^/\s"]+@`)
	urlToken = regexp.MustCompile(`(?i)([?&;][\w.-]*(?:token|key|secret|passw|sig|auth|credential)[\w.-]*=)[^&\s"']+`)
	webToken = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	encoded  = regexp.MustCompile(`[A-Za-z0-9+/]{48,}(\r?\n[A-Za-z0-9+/]{48,})*={0,2}`) // the base64 program wraps its lines
)

// Text removes what can be told by its form: private keys and JSON web tokens, base64-encoded ones
// too, and the logins and tokens in URLs.
func Text(text string) string {
	text = privateKey.ReplaceAllString(text, mark)
	text = webToken.ReplaceAllString(text, mark)
	text = urlLogin.ReplaceAllString(text, "://"+mark+"@")
	text = urlToken.ReplaceAllString(text, "${1}"+mark)
	return encoded.ReplaceAllStringFunc(text, func(run string) string {
		// The run may begin with letters that are not part of the encoding.
		for offset := range 4 {
			decoded, _ := base64.StdEncoding.DecodeString(run[offset:]) // what it could decode is enough
			if bytes.Contains(decoded, []byte("PRIVATE KEY")) || webToken.Match(decoded) {
				return mark
			}
		}
		return run
	})
}
