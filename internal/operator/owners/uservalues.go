package owners

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/hookproof/hookproof/internal/operator/install"
)

func (u *user) chartMakesSecret() bool { return u.values != nil && u.values.Cert != "" }

func (u *user) StandIn(edits *install.Edits) (err error) {
	if u.values == nil {
		return nil
	}
	u.ca, err = newUserCA()
	if err != nil {
		return err
	}
	u.dnsNames = []string{"not-installed.invalid"}
	if err := u.issue(inAYear(), u.ca.Cert); err != nil {
		return err
	}
	edits.UseValues(u.chartValues())
	return nil
}

func (u *user) chartValues() map[string]string {
	values := map[string]string{}
	add := func(part, name, key string) {
		text := string(u.supplied[key])
		if slices.Contains(u.values.Base64, part) {
			text = base64.StdEncoding.EncodeToString(u.supplied[key])
		}
		for each := range strings.SplitSeq(name, ",") {
			if each != "" {
				values[strings.TrimSpace(each)] = text
			}
		}
	}
	add("ca", u.values.CA, u.keys.CA)
	add("cert", u.values.Cert, u.keys.Cert)
	add("key", u.values.Key, u.keys.Key)
	return values
}

// passValues upgrades an installed release to values that have changed, as its user would.
func (u *user) passValues(ctx context.Context, env Env) error {
	if u.values == nil || maps.Equal(env.Edits.Values(), u.chartValues()) {
		return nil
	}
	env.Edits.UseValues(u.chartValues())
	if !u.installed {
		return nil
	}
	if err := env.Path.Reapply(ctx, env.Kube); err != nil {
		return install.Blame("the release to take the user's new certificates", err)
	}
	return nil
}
