package project

import (
	"strings"
	"testing"
)

func TestWhatLooksLikeACredential(t *testing.T) {
	for want, settings := range map[bool][]string{
		true: {
			"DB_PASS=letmein", "main.licenseKey=abcd", "example.com/op/x.apiToken=abcd", "--password=1234", "STRIPE_KEY=abcd", "auth.password=x", "credentials.first=abcd",
			"DB=op:letmein@tcp(db:3306)/app", "DB=host=db password=letmein", "DB=postgres://op:letmein@db/app", `CONFIG={"password":"letmein"}`,
			"NOTIFY_URL=https://hooks.chat.test/services/T01/B02/abcdefghijklmnopqrstuvwx", "A=ghp_" + "abcdefghijklmnop", "HEADER=Bearer abcdefghij", "A=q7Zp1xK9mW4tR2vB8nL5",
		},
		false: {
			"LOG_LEVEL=debug", "main.version=v1.2.3", "example.com/auth/version.Number=1.2", "auth.enabled=true", "TOKEN_TTL=10m", "TLS_KEY=/certs/tls.key", "webhook.secret.name=my-tls",
			"webhook.certificates=secret", "image.tag=4f2a9c1e7b3d5a6c8e0f4f2a9c1e", "API=https://example.com/api/v1", "tolerations[0].key=dedicated", "BYPASS=all",
			"RELATED_IMAGE=x.test/op:v1@sha256:4f2a9c1e7b3d5a6c8e0f4f2a9c1e", "existingSecret=mine", "GODEBUG=fips140=on",
		},
	} {
		for _, setting := range settings {
			if name, value, _ := strings.Cut(setting, "="); (&Project{}).IsCredential(name, value) != want {
				t.Errorf("%s: want %t", setting, want)
			}
		}
	}
}
