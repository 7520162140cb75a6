package cases

import "testing"

func TestADenialMayDependOnTheCluster(t *testing.T) {
	for message, want := range map[string]bool{
		"widget.spec: Internal error: found 0 controllers, not one":              true,
		`spec.parent: widgets.example.com "sample" not found`:                    true,
		`the Secret sample does not exist in the namespace cases`:                true,
		"failed to list the gadgets: client rate limiter Wait returned an error": true,
		"could not find the issuer sample":                                       true,
		`error getting the queue: Get "https://192.0.2.1": dial tcp: timeout`:    true,
		"spec.size: must be at most 10":                                          false,
		"no role found":                                                          false,
		`the label "team" was not found`:                                         false,
		`spec.mounts[0].name: volume sample does not exist`:                      false,
		"spec.port: cannot listen below 1024":                                    false,
	} {
		if got := (Outcome{Verdict: Denied, Message: message}).DependsOnCluster(); got != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}
