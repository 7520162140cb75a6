package testcluster

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
)

// Widgets are stored in the first of these versions. The second calls spec.size spec.count.
const storedVersion, convertedVersion = "v1", "v2"

const conversionSeries = `apiserver_crd_conversion_webhook_duration_seconds_count{crd_name=%q,from_version=%q,to_version=%q,succeeded="true"}`

// refuseOtherVersionsField does what strict validation does with a widget that names its size as the other version does.
func (r request) refuseOtherVersionsField(sent *unstructured.Unstructured) error {
	unknown := "count"
	if r.isConverted() {
		unknown = "size"
	}
	spec, _ := sent.Object["spec"].(map[string]any)
	if _, isSet := spec[unknown]; !isSet || sent.GetKind() != "Widget" {
		return nil
	}
	return apierrors.NewBadRequest(fmt.Sprintf(`Widget in version %q cannot be handled as a Widget: strict decoding error: unknown field "spec.%s"`, r.version, unknown))
}

// isConverted reports whether a request is for widgets in the version that is not stored.
func (r request) isConverted() bool { return r.version == convertedVersion }

// reachConverter fails a request that needs a conversion while the webhook cannot be called.
func (c *Cluster) reachConverter(r request) error {
	readsNothing := r.Method == http.MethodGet && len(c.refs(r.Resource, r.Namespace)) == 0
	if !r.isConverted() || readsNothing {
		return nil
	}
	holder := objects.Ref{Resource: objects.CRDs, Name: r.Resource.GroupResource().String()}
	for _, entry := range c.entries().OfType(webhooks.Conversion) {
		if entry.Holder != holder {
			continue
		}
		if err := c.reach(entry); err != nil {
			return apierrors.NewInternalError(fmt.Errorf("conversion webhook for example.com/v2, Kind=Widget failed: %w", err))
		}
		c.metrics[fmt.Sprintf(conversionSeries, holder.Name, storedVersion, convertedVersion)]++
		if r.Method != http.MethodGet {
			c.metrics[fmt.Sprintf(conversionSeries, holder.Name, convertedVersion, storedVersion)]++
		}
	}
	return nil
}

// asRequested returns a stored object in the version of the request.
func (c *Cluster) asRequested(r request, stored *unstructured.Unstructured) *unstructured.Unstructured {
	if !r.isConverted() || stored == nil {
		return stored
	}
	converted := convert(stored, convertedVersion, "size", "count")
	if c.operator.ConversionDropsNote {
		unstructured.RemoveNestedField(converted.Object, "spec", "note")
	}
	return converted
}

// asStored returns the object of a request in the version that is stored.
func (r request) asStored(sent *unstructured.Unstructured) *unstructured.Unstructured {
	if !r.isConverted() {
		return sent
	}
	return convert(sent, storedVersion, "count", "size")
}

func convert(widget *unstructured.Unstructured, version, oldField, newField string) *unstructured.Unstructured {
	converted := widget.DeepCopy()
	converted.SetAPIVersion("example.com/" + version)
	spec, _ := converted.Object["spec"].(map[string]any)
	if value, isSet := spec[oldField]; isSet {
		spec[newField] = value
		delete(spec, oldField)
	}
	return converted
}
