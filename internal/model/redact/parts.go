package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// settings each have two groups, a name and its value. Each format ends a value in its own way.
var settings = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^[ \t]*(?:export )?"?([\w.-]+)"?[ \t]*[:=][ \t]*(.*?),?\r?$`), // a line of its own
	regexp.MustCompile(`([\w.-]+) ?= ?("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\S+)`),     // host=db password=…
	regexp.MustCompile(`;\s*([\w. -]+)=([^;\n]+)`),                                        // Server=db;Password=…
	regexp.MustCompile(`([\w.-]+)=([^\s;,&"']+)`),                                         // a query, or a list with commas
	regexp.MustCompile(`"([\w.-]+)"\s*:\s*("(?:[^"\\\n]|\\.)*")`),                         // JSON within other text
	regexp.MustCompile(`<([\w.-]+)>([^<]+)</`),                                            // XML
	regexp.MustCompile(`(?i)\b(password|bearer|basic) +(\S+)`),                            // .netrc, or a header
}

var (
	// As in postgres://me:…@db and me:…@tcp(db). The second group tells an image's digest from a host.
	login      = regexp.MustCompile(`(?:://|^|[\s="'])[^\s:/"']*:([^\s/"][^\s"]*)@(sha256:)?`)
	tokenLogin = regexp.MustCompile(`://([^\s:/@"]{16,})@`)
	webPath    = regexp.MustCompile(`https?://[^\s/"']+/([^\s"'?#]+)`)
)

// eachPart visits the values within a structured text, with their names. A program that has parsed
// such a text prints a part of it, and never the whole.
func eachPart(text string, visit func(name, value string)) {
	if !utf8.ValidString(text) {
		return
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && isPrintable(decoded) {
		visit("", string(decoded))
		return
	}
	document := parse(text)
	eachValue("", document, visit)
	if document != nil && json.Valid([]byte(text)) {
		return
	}
	for _, setting := range settings {
		for _, match := range setting.FindAllStringSubmatch(text, -1) {
			// The scheme of a URL is no name.
			if !strings.HasPrefix(match[2], "//") {
				visit(match[1], unquoted(match[2]))
			}
		}
	}
}

// parse returns the table or the list that a text of JSON or YAML holds, or nil.
func parse(text string) (document any) {
	data := []byte(text)
	if !json.Valid(data) {
		data, _ = yaml.YAMLToJSON(data) // other text gives nothing to decode
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&document)
	switch document.(type) {
	case map[string]any, []any:
		return document
	}
	return nil
}

// eachValue visits each text in decoded JSON, and each number that has kept its digits, with the nearest key.
func eachValue(name string, value any, visit func(name, value string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			eachValue(key, item, visit)
		}
	case []any:
		for _, item := range value {
			eachValue(name, item, visit)
		}
	case string:
		visit(name, value)
	case json.Number:
		visit(name, value.String())
	}
}

// credentialsIn returns the passwords of the logins in a text, and the tokens in the paths of its URLs.
func credentialsIn(text string) (found []string) {
	for _, match := range login.FindAllStringSubmatch(text, -1) {
		if match[2] != "" {
			continue
		}
		found = append(found, match[1])
		if decoded, err := url.PathUnescape(match[1]); err == nil && decoded != match[1] {
			found = append(found, decoded)
		}
	}
	for _, match := range tokenLogin.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	for _, match := range webPath.FindAllStringSubmatch(text, -1) {
		for segment := range strings.SplitSeq(match[1], "/") {
			if looksGenerated(segment) {
				found = append(found, segment)
			}
		}
	}
	return found
}

func unquoted(value string) string {
	if text, err := strconv.Unquote(value); err == nil {
		return text
	}
	return strings.Trim(strings.TrimSpace(value), `"'`)
}

func isPrintable(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(c rune) bool { return !unicode.IsPrint(c) && !unicode.IsSpace(c) })
}
