package redact

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	// ordinaryForm is a small number, an amount, a duration, a version, an address of this host, or a file's path.
	ordinaryForm = regexp.MustCompile(`^(\d{1,3}|\d+([KMGT]i?B?)|([\d.]+(ms|s|m|h))+|v?\d+(\.\d+)+(:\d+)?|(localhost|\[::\])?:\d+|(/[a-z0-9._-]+)+/?)$`)
	// ordinaryWords are the usual values of switches, and the words without which our own messages say nothing.
	ordinaryWords = strings.Fields(`true false yes no on off none enabled disabled always never ifnotpresent required optional require disable
		warning verbose critical console logfmt stdout stderr production development staging default localhost
		kubernetes openshift cluster cluster.local namespace namespaced operator controller manager service secret
		webhook webhooks certificate certificates cert-manager self-signed validating mutating conversion ignore
		tls.crt tls.key ca.crt`)
	// namingKey is a key whose value is the name of something, or one of a schema's choices.
	namingKey = regexp.MustCompile(`^(name|namespace|image|mountPath|kind|apiVersion|group|enum|dnsNames|app\.kubernetes\.io/.*)$|[a-z]Name$`)
)

func isOrdinary(value string) bool {
	return ordinaryForm.MatchString(value) || slices.Contains(ordinaryWords, strings.ToLower(value))
}

// LearnNames notes names that anybody can see, such as those of namespaces. An environment value
// that is one of them, or a word of one, is not struck out.
func (r *Redactor) LearnNames(names ...string) {
	if r.public == nil {
		r.public = map[string]bool{}
	}
	for _, name := range names {
		if r.public[name] {
			continue
		}
		r.public[name] = true
		for _, separators := range []string{"./:", "./:-"} {
			for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
				r.public[word] = true
			}
		}
		r.replacer, r.sparingWords = nil, nil
	}
}

func (r *Redactor) learnSecretName(name string) {
	r.LearnNames(name)
	if r.secretNames == nil {
		r.secretNames = map[string]bool{}
	}
	if !r.secretNames[name] {
		r.secretNames[name], r.replacer, r.sparingWords = true, nil, nil
	}
}

func (r *Redactor) learnNamesIn(object *unstructured.Unstructured) {
	eachValue("", object.Object, func(key, value string) {
		if key == "secretName" {
			r.learnSecretName(value)
		}
		// A key such as dbUserName or dataSourceName may hold a login.
		if namingKey.MatchString(key) && len(credentialsIn(value)) == 0 && !strings.ContainsAny(value, " =") {
			r.LearnNames(value)
		}
	})
}
