package images

import "testing"

func TestTheDefaultVersionIsOneThatTheSourceHas(t *testing.T) {
	t.Setenv("HOOKPROOF_CACHE", t.TempDir())
	for source, want := range map[Source]string{Upstream: "1.36", Auto: "1.36", SourceBuilt: "1.34"} {
		t.Setenv("HOOKPROOF_IMAGES", string(source))
		if got := DefaultKubernetes(); got != want {
			t.Errorf("%s: got %s", source, got)
		}
	}
}
