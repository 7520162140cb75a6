package images

import "testing"

func TestAPlaceholderGetsANameThatANodeTakes(t *testing.T) {
	for written, want := range map[string]string{
		"IMAGE":         "localhost/image:hookproof",
		"${WEB_IMAGE}":  "localhost/web_image:hookproof",
		"__IMAGE__":     "localhost/image:hookproof",
		"example/web:1": "example/web:1",
	} {
		if got := Tagged(StandIn([]string{"other:1", written}, written)); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}
