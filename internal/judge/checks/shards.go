package checks

import (
	"cmp"
	"slices"

	"github.com/hookproof/hookproof/internal/judge/check"
)

// seconds are rough, and from the reference operator. Only their proportions matter. A check that is not here takes one.
var seconds = map[*check.Check]int{
	survivesVariations: 14, survivesBursts: 2, rotationConverges: 6, unreadyWithoutTrust: 11, rotationNoGap: 18, expiryRenewed: 15,
	secretLossHeals: 10, secretDamageHeals: 25, cabundleDriftHeals: 8, registrationHeals: 3, userSecretUntouched: 10,
	restartKeepsTrust: 9, replicasAgree: 15, rolloutCompletes: 16, coldStartRecovers: 8,
	drainCompletes: 3, finalizerRemovable: 2, reapplyKeepsTrust: 3, rendersStably: 3, uninstallClean: 10,
	upgradeKeepsTrust: 14, rollbackWorks: 7, upgradeKeepsObjects: 33, upgradeKeepsVerdicts: 25, relocatable: 13, installsWithWait: 13, reinstallWorks: 9,
}

// sharing are the checks that save time by staying together: they share their generated objects, or one disturbance.
var sharing = [][]*check.Check{
	{acceptsValid, entriesAnswer, objectsManageable, rejectsInvalid, survivesVariations, entriesAct, mutationIdempotent, mutationKeepsFields, conversionRoundTrips, noBypass, survivesBursts, quietAtRest},
	{restartKeepsTrust, rolloutCompletes},
	{reapplyKeepsTrust, upgradeKeepsTrust, rollbackWorks, upgradeNoGap},
	{coldStartRecovers, outageFailsClosed, sparesControlPlane},
}

// isInEveryShard holds for the install, the checks that only read it, and the one that judges a whole run.
func isInEveryShard(c *check.Check) bool {
	return c.Effect == check.Installs || c.Effect == check.Concludes || slices.Contains(needsWorking("secret-mounted"), c.ID)
}

// InEveryShard reports whether each shard must have the check with this id.
func InEveryShard(id string) bool {
	c, err := Find(id)
	return err == nil && isInEveryShard(c)
}

// SpeaksFor names the check whose shard has the most to say of one that is in every shard, or nothing.
func SpeaksFor(id string) string {
	if id == readyImpliesServing.ID {
		return unreadyWithoutTrust.ID // there its start is forced
	}
	return ""
}

// Shard returns the checks of one of count shards, counting from 1. A check stays with those that it
// needs, follows or shares work with. The split depends on nothing but the list and what the facts let skip.
func Shard(all []*check.Check, facts check.Facts, index, count int) []*check.Check {
	cost := func(group []*check.Check) (total int) {
		for _, c := range group {
			if c.Skip == nil || c.Skip(facts) == "" {
				total += cmp.Or(seconds[c], 1)
			}
		}
		return total
	}
	groups := groupsOf(slices.DeleteFunc(slices.Clone(all), isInEveryShard))
	slices.SortStableFunc(groups, func(a, b []*check.Check) int { return cost(b) - cost(a) })
	loads := make([]int, count)
	var own []*check.Check
	for _, group := range groups {
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += cost(group)
		if lightest == index-1 {
			own = append(own, group...)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(c *check.Check) bool { return !isInEveryShard(c) && !slices.Contains(own, c) })
}

// groupsOf relies on a check coming after those that it leans on.
func groupsOf(all []*check.Check) (groups [][]*check.Check) {
	for _, c := range all {
		leansOn := func(earlier *check.Check) bool {
			hasBoth := func(group []*check.Check) bool { return slices.Contains(group, c) && slices.Contains(group, earlier) }
			return slices.Contains(c.Needs, earlier.ID) || c.Follows == earlier.ID || slices.ContainsFunc(sharing, hasBoth)
		}
		joined := []*check.Check{c}
		var regrouped [][]*check.Check
		for _, group := range groups {
			if slices.ContainsFunc(group, leansOn) {
				joined = append(joined, group...)
			} else {
				regrouped = append(regrouped, group)
			}
		}
		regrouped = append(regrouped, joined)
		groups = regrouped
	}
	return groups
}
