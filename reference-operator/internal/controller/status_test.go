package controller

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestEveryStoredObjectGetsACondition(t *testing.T) {
	for spec, want := range map[string]string{
		`{"image": {"repository": "r", "tag": "t"}, "storage": {"emptyDir": {}}}`: "passes every rule",
		`null`: "nimservice.spec.image.repository: Required value",
		`{"draResources": [{"claimCreationSpec": {"devices": [{"count": -1}]}}]}`: "cannot unmarshal number -1",
	} {
		status := &Status{Kind: "NIMService"}
		object := status.newObject()
		if err := json.Unmarshal([]byte(`{"metadata": {"name": "a"}, "spec": `+spec+`}`), &object.Object); err != nil {
			t.Fatal(err)
		}
		status.Client = fake.NewClientBuilder().WithObjects(object).WithStatusSubresource(object).Build()
		key := client.ObjectKeyFromObject(object)
		var versions []string
		for range 2 {
			_, err := status.Reconcile(t.Context(), ctrl.Request{NamespacedName: key})
			if err := errors.Join(err, status.Client.Get(t.Context(), key, object)); err != nil {
				t.Fatal(err)
			}
			versions = append(versions, object.GetResourceVersion())
		}
		if got := fmt.Sprint(object.Object["status"]); !strings.Contains(got, want) || versions[0] != versions[1] {
			t.Errorf("%s: got %s, in the versions %q", spec, got, versions)
		}
	}
}
