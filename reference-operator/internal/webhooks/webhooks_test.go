package webhooks

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hookproof/hookproof/reference-operator/internal/validation"
)

func request(object, old string) (made admission.Request) {
	made.Kind.Kind, made.Object.Raw, made.OldObject.Raw = "NIMService", []byte(object), []byte(old)
	return made
}

func TestValidate(t *testing.T) {
	const (
		deleting    = `"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}`
		invalid     = `"spec": {"image": {"tag": "t"}}`
		undecodable = `"spec": {"draResources": [{"claimCreationSpec": {"devices": [{"count": -1}]}}]}`
	)
	for name, test := range map[string]struct {
		object, old string
		code        int32
	}{
		"invalid":                    {"{" + invalid + "}", "", 403},
		"undecodable":                {"{" + undecodable + "}", "", 400},
		"an update of an invalid":    {"{" + invalid + "}", "{" + invalid + "}", 403},
		"deleting":                   {"{" + deleting + "," + invalid + "}", "{" + deleting + "," + invalid + "}", 200},
		"deleting and undecodable":   {"{" + deleting + "," + undecodable + "}", "{" + deleting + "," + undecodable + "}", 200},
		"deleting, with a new spec":  {"{" + deleting + "," + invalid + "}", "{" + deleting + "}", 403},
		"a create that claims to be": {"{" + deleting + "," + invalid + "}", "", 403},
	} {
		if got := Validate(validation.Validator{})(t.Context(), request(test.object, test.old)); got.Result.Code != test.code {
			t.Errorf("%s: got %v", name, got.Result)
		}
	}
}

func TestADenialIsOneFlatMessageWithTheWarnings(t *testing.T) {
	got := Validate(validation.Validator{})(t.Context(), request(`{"spec": {"storage": {"emptyDir": {}}}}`, ""))
	const want = "[nimservice.spec.image.repository: Required value, nimservice.spec.image.tag: Required value]"
	if got.Allowed || got.Result.Message != want || got.Result.Details != nil || len(got.Warnings) != 1 {
		t.Errorf("got %v and the warnings %q", got.Result, got.Warnings)
	}
}

func TestDefaultNeverDenies(t *testing.T) {
	for object, want := range map[string]any{
		`{"spec": {"image": {"tag": "v1"}}}`:                       "IfNotPresent",
		`{"spec": {"image": {"tag": "latest"}}}`:                   "Always",
		`{"spec": {"image": {"tag": "latest", "pullPolicy": ""}}}`: nil,
		`{"spec": {"image": "a string"}}`:                          nil,
		`{}`:                                                       nil,
	} {
		response := Default(t.Context(), request(object, ""))
		var got any
		if len(response.Patches) > 0 {
			got = response.Patches[0].Value
		}
		if !response.Allowed || got != want {
			t.Errorf("%s: got %v", object, response)
		}
	}
}
