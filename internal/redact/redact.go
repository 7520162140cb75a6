// Package redact keeps keys and tokens out of what is printed and stored.
package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
)

const mark = "[redacted]"

var (
	privateKey  = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`)
	webToken    = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	encoded     = regexp.MustCompile(`[A-Za-z0-9+/]{48,}(\r?\n[A-Za-z0-9+/]{48,})*={0,2}`) // the base64 program wraps its lines
)

// shortest is the length of the shortest value that is struck out. Shorter ones, such as "true", are ordinary words.
const shortest = 6

// Text removes private keys, JSON web tokens and the given values, base64-encoded ones too, and passwords in URLs.
func Text(text string, values ...[]byte) string {
	for _, value := range values {
		if len(value) >= shortest {
			for _, spelling := range spellings(value) {
				text = strings.ReplaceAll(text, spelling, mark)
			}
		}
	}
	text = webToken.ReplaceAllString(privateKey.ReplaceAllString(text, mark), mark)
	text = urlPassword.ReplaceAllString(text, "${1}"+mark+"@")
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

// spellings are the value as it is, in a JSON string, and in base64: alone, and at each of the
// three places where it can start within something longer.
func spellings(value []byte) []string {
	quoted, _ := json.Marshal(string(value)) // any text can be
	all := []string{string(value), string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString(value)}
	for skip := range 3 {
		if whole := (len(value) - skip) / 3 * 3; whole >= shortest {
			all = append(all, base64.StdEncoding.EncodeToString(value[skip:skip+whole]))
		}
	}
	return all
}
