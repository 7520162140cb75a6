// Package checks holds the checks, one to a file, each as a value. They see the operator only through check.T.
package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookproof/hookproof/internal/host/lists"
	"github.com/hookproof/hookproof/internal/host/spelling"
	"github.com/hookproof/hookproof/internal/judge/check"
	"github.com/hookproof/hookproof/pkg/scenario"
)

// The profiles.
const (
	Core = "core"
	Full = "full"
)

// Checks run in this order. Those that uninstall come last, to save installs.
var (
	core = []*check.Check{
		installs,
		webhooksRegistered,
		secretValid,
		secretMounted,
		cabundleMatches,
		servedChainTrusted,
		acceptsValid,
		rulesAsShipped,
		// These two come before any variation, which may leave a handler broken.
		entriesAnswer,
		objectsManageable,
		rejectsInvalid,
		survivesVariations,
		entriesAct,
		mutationIdempotent,
		mutationKeepsFields,
		conversionRoundTrips,
		noBypass,
		rotationConverges,
		readyImpliesServing,
		unreadyWithoutTrust,
	}
	further = []*check.Check{
		survivesBursts,
		rotationNoGap,
		expiryRenewed,
		secretLossHeals,
		secretDamageHeals,
		cabundleDriftHeals,
		registrationHeals,
		userSecretUntouched,
		restartKeepsTrust,
		replicasAgree,
		rolloutCompletes,
		rolloutNoDrops,
		coldStartRecovers,
		outageFailsClosed,
		sparesControlPlane,
		drainCompletes,
		quietAtRest,
		serviceSelectsOwnPods,
		networkAdmits,
		finalizerRemovable,
		reapplyKeepsTrust,
		rendersStably,
		uninstallClean,
		upgradeKeepsTrust,
		rollbackWorks,
		upgradeKeepsObjects,
		upgradeKeepsVerdicts,
		upgradeNoGap,
		relocatable,
		installsWithWait,
		reinstallWorks,
	}
)

// All lists every check.
func All() []*check.Check { return slices.Concat(core, further, []*check.Check{disabledCleanly}) }

// Explained is All, and the one that the gate judges.
func Explained() []*check.Check { return append(All(), PathsAgree) }

// For lists the checks of a profile. With webhooks off there is one, whatever the profile.
func For(profile string, webhooks bool) ([]*check.Check, error) {
	switch err := spelling.Unknown("profile", profile, []string{Core, Full}); {
	case err != nil:
		return nil, err
	case !webhooks:
		return []*check.Check{disabledCleanly}, nil
	case profile == Core:
		return slices.Clone(core), nil
	}
	return slices.Concat(core, further), nil
}

// ProfileOf names the smallest profile that has a check.
func ProfileOf(c *check.Check) string {
	switch {
	case slices.Contains(core, c):
		return Core
	case slices.Contains(further, c):
		return Full
	case IsOwn(c.ID):
		return "own"
	case c == PathsAgree:
		return "the gate"
	}
	return "webhooks off"
}

// IDs lists those of all checks.
func IDs() []string { return lists.Map(All(), func(c *check.Check) string { return c.ID }) }

// Find returns the check with an id.
func Find(id string) (*check.Check, error) {
	if index := slices.Index(IDs(), id); index >= 0 {
		return All()[index], nil
	}
	return nil, spelling.Unknown("check", id, IDs())
}

// OwnID is the pattern for the ids of an operator's own checks.
const OwnID = `x-[a-z0-9-]{1,60}`

var ownID = regexp.MustCompile(`^` + OwnID + `$`)

// IsOwn reports whether an id is that of an operator's own check, and so never one of these.
func IsOwn(id string) bool { return ownID.MatchString(id) }

// ValidateWaivers checks that each of a scenario's waivers names a check or a step.
func ValidateWaivers(s *scenario.Scenario) error {
	for i, waiver := range s.Waivers {
		if err := ValidateStep(waiver.Check); err != nil {
			return fmt.Errorf("%s: %w", s.Position("waivers", strconv.Itoa(i), "check"), err)
		}
	}
	return nil
}

// ValidateStep checks that a name is that of a check, or of one of its steps as check/step.
func ValidateStep(name string) error {
	if IsOwn(name) {
		return nil
	}
	id, step, hasStep := strings.Cut(name, "/")
	found, err := Find(id)
	if err != nil || !hasStep || found.EachEntry != nil { // entries are known only on a cluster
		return err
	}
	return spelling.Unknown("step of "+id, step, lists.Map(found.Steps, func(known check.Step) string { return known.Name }))
}
