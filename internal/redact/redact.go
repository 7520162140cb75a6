// Package redact keeps keys and tokens out of what is printed and stored.
package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"
)

const mark = "[redacted]"

var (
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)
	webToken   = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	encoded    = regexp.MustCompile(`[A-Za-z0-9+/]{48,}(\r?\n[A-Za-z0-9+/]{48,})*={0,2}`) // the base64 program wraps its lines
)

// Text removes private keys and JSON web tokens, base64-encoded ones too, and the given values.
func Text(text string, values ...[]byte) string {
	for _, value := range values {
		// Shorter ones, such as "true", would strike out ordinary words.
		if len(value) >= 8 {
			text = strings.ReplaceAll(text, string(value), mark)
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(value), mark)
		}
	}
	text = webToken.ReplaceAllString(privateKey.ReplaceAllString(text, mark), mark)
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
