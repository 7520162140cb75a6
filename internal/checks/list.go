package checks

import (
	"slices"

	"github.com/hookproof/hookproof/internal/spelling"
)

// The profiles.
const (
	Core = "core"
	Full = "full"
)

// Checks run in this order. Those that uninstall come last, and none needs an install that the last did not leave
// or that it would not make anyway.
var (
	core = []*Check{
		installs,
		webhooksRegistered,
		secretValid,
		secretMounted,
		cabundleMatches,
		servedChainTrusted,
		acceptsValid,
		rejectsInvalid,
		rotationConverges,
		readyImpliesServing,
		unreadyWithoutTrust,
	}
	further = []*Check{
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
		quietAtRest,
		serviceSelectsOwnPods,
		finalizerRemovable,
		reapplyKeepsTrust,
		uninstallClean,
		upgradeKeepsTrust,
		relocatable,
		reinstallWorks,
	}
)

// All lists every check.
func All() []*Check { return slices.Concat(core, further, []*Check{disabledCleanly}) }

// Explained is All, and the one that the gate judges.
func Explained() []*Check { return append(All(), PathsAgree) }

// For lists the checks of a profile. With webhooks off there is one, whatever the profile.
func For(profile string, webhooks bool) ([]*Check, error) {
	switch err := spelling.Unknown("profile", profile, []string{Core, Full}); {
	case err != nil:
		return nil, err
	case !webhooks:
		return []*Check{disabledCleanly}, nil
	case profile == Core:
		return slices.Clone(core), nil
	}
	return slices.Concat(core, further), nil
}

// Profile names the smallest profile that has the check.
func (c *Check) Profile() string {
	switch {
	case slices.Contains(core, c):
		return Core
	case slices.Contains(further, c):
		return Full
	case c == PathsAgree:
		return "the gate"
	}
	return "webhooks off"
}

// IDs lists those of all checks.
func IDs() (ids []string) {
	for _, check := range All() {
		ids = append(ids, check.ID)
	}
	return ids
}

// Find returns the check with an id.
func Find(id string) (*Check, error) {
	if index := slices.Index(IDs(), id); index >= 0 {
		return All()[index], nil
	}
	return nil, spelling.Unknown("check", id, IDs())
}
