package testcluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hookproof/hookproof/internal/model/objects"
)

func (c *Cluster) write(r request) (code int, answer any, err error) {
	if r.Method == http.MethodDelete {
		return http.StatusOK, `{"apiVersion": "v1", "kind": "Status", "status": "Success"}`, c.delete(r)
	}
	old := c.objects[r.Ref]
	isApply := types.PatchType(r.Header.Get("Content-Type")) == types.ApplyPatchType
	if old == nil && r.Method != http.MethodPost && !isApply {
		return 0, nil, apierrors.NewNotFound(r.Resource.GroupResource(), r.Name)
	}
	sent, err := r.decode(c.asRequested(r, old))
	if err != nil {
		return 0, nil, err
	}
	if err := r.refuseOtherVersionsField(sent); err != nil {
		return 0, nil, err
	}
	object := r.asStored(sent)
	r.Name = object.GetName()
	if r.Namespace != "" && c.objects[objects.NamespaceRef(r.Namespace)] == nil {
		return 0, nil, apierrors.NewNotFound(objects.Namespaces.GroupResource(), r.Namespace)
	}
	if r.Resource == objects.Namespaces {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{corev1.LabelMetadataName: r.Name}))
	}
	if err := c.admit(r, old, object); err != nil {
		return 0, nil, err
	}
	if old == nil && c.objects[r.Ref] != nil {
		return 0, nil, apierrors.NewAlreadyExists(r.Resource.GroupResource(), r.Name)
	}
	if !r.isDryRun() {
		c.put(r.Ref, object)
	}
	if old == nil {
		return http.StatusCreated, c.asRequested(r, object).Object, nil
	}
	return http.StatusOK, c.asRequested(r, object).Object, nil
}

// isDryRun also reads a deletion's options, which are its body.
func (r request) isDryRun() bool {
	return r.URL.Query().Has("dryRun") || r.Method == http.MethodDelete && bytes.Contains(r.body, []byte(`"dryRun"`))
}

func (c *Cluster) delete(r request) error {
	if old := c.objects[r.Ref]; old != nil {
		if err := c.admit(r, old, old); err != nil || r.isDryRun() {
			return err
		}
	}
	for _, ref := range c.refs(r.Resource, r.Namespace) {
		if r.Name == "" || ref == r.Ref {
			c.remove(ref)
			if r.Name != "" {
				return nil
			}
		}
	}
	if r.Name == "" {
		return nil
	}
	return apierrors.NewNotFound(r.Resource.GroupResource(), r.Name)
}

// decode returns the object as the request would have it. An apply is taken for a strategic merge.
func (r request) decode(old *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	text, err := r.body, error(nil)
	switch {
	case r.Header.Get("Content-Type") == runtime.ContentTypeProtobuf:
		typed, _, decodeErr := scheme.Codecs.UniversalDeserializer().Decode(r.body, nil, nil)
		text, err = json.Marshal(typed)
		err = errors.Join(decodeErr, err)
	case r.Method == http.MethodPatch && old != nil:
		text, err = r.patch(old)
	}
	object := &unstructured.Unstructured{}
	return object, errors.Join(err, utiljson.Unmarshal(text, &object.Object))
}

func (r request) patch(old *unstructured.Unstructured) ([]byte, error) {
	before, err := old.MarshalJSON()
	if err != nil {
		return nil, err
	}
	typed, err := scheme.Scheme.New(old.GroupVersionKind())
	if err != nil || types.PatchType(r.Header.Get("Content-Type")) == types.MergePatchType {
		return jsonpatch.MergePatch(before, r.body)
	}
	return strategicpatch.StrategicMergePatch(before, r.body, typed)
}
