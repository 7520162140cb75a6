package testcluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hookproof/hookproof/internal/model/objects"
)

var resourcePath = regexp.MustCompile(`^/(?:api|apis/([^/]+))/([^/]+)/(?:namespaces/([^/]+)/)?([^/]+)(?:/([^/]+))?(?:/([^/]+))?/?$`)

// request is one for a resource. Its name is empty for the whole collection.
type request struct {
	*http.Request
	objects.Ref
	// version is the one in the path. The Ref has the version that is stored.
	version     string
	subresource string
	body        []byte
}

func (c *Cluster) ServeHTTP(response http.ResponseWriter, incoming *http.Request) {
	r := request{Request: incoming}
	r.body, _ = io.ReadAll(incoming.Body) // a part of it does not decode
	if at := resourcePath.FindStringSubmatch(r.URL.Path); at != nil {
		r.Ref = objects.Ref{Resource: schema.GroupVersionResource{Group: at[1], Version: at[2], Resource: at[4]}, Namespace: at[3], Name: at[5]}
		r.version, r.subresource = at[2], at[6]
	}
	if r.isConverted() {
		r.Resource.Version = storedVersion
	}
	if r.subresource == "portforward" {
		c.portForward(response, r)
		return
	}
	response.Header().Set("Content-Type", "application/json")
	if r.URL.Query().Has("watch") && !r.URL.Query().Has("sendInitialEvents") {
		c.watch(response, r)
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	code, answer, err := c.answer(r)
	var refusal *apierrors.StatusError
	if errors.As(err, &refusal) {
		refusal.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		code, answer = int(refusal.ErrStatus.Code), refusal.ErrStatus
	} else if err != nil {
		code, answer = http.StatusBadRequest, err.Error()
	}
	response.WriteHeader(code)
	// The client may have gone.
	if text, isText := answer.(string); isText {
		_, _ = io.WriteString(response, text)
	} else {
		_ = json.NewEncoder(response).Encode(answer)
	}
}

func (c *Cluster) answer(r request) (code int, answer any, err error) {
	if slices.ContainsFunc(c.forbidden, func(end string) bool { return strings.HasSuffix(strings.TrimSuffix(r.URL.Path, "/"), "/"+end) }) {
		return 0, nil, apierrors.NewForbidden(r.Resource.GroupResource(), r.Name, errors.New("no role allows it"))
	}
	if r.Resource.Empty() {
		return c.answerPlainPath(r.URL.Path)
	}
	if err := c.reachConverter(r); err != nil {
		return 0, nil, err
	}
	_, isServed := c.resources()[r.Resource.GroupResource().WithVersion(r.version)]
	switch {
	case r.Resource.Resource == "selfsubjectreviews":
		return http.StatusCreated, `{"status": {"userInfo": {"username": "admin"}}}`, nil
	case r.Resource.Resource == "subjectaccessreviews":
		return http.StatusCreated, fmt.Sprintf(`{"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "status": {"allowed": %t}}`, strings.Contains(string(r.body), ":"+CertificateKeeper)), nil
	case r.URL.Query().Has("watch"):
		return 0, nil, apierrors.NewBadRequest("list first, and then watch")
	case !isServed:
		return 0, nil, apierrors.NewNotFound(r.Resource.GroupResource(), r.Name)
	case r.subresource == "log":
		return http.StatusOK, "a line of the log\n", nil
	case r.subresource == "eviction":
		return c.tryEviction(r)
	case r.subresource == "proxy" && strings.HasPrefix(r.Name, "http:") && !c.operator.ListensOnLoopback:
		return http.StatusBadRequest, "Client sent an HTTP request to an HTTPS server.", nil
	case r.subresource == "proxy":
		return 0, nil, apierrors.NewServiceUnavailable("connection refused")
	case r.Method != http.MethodGet:
		defer c.reconcile()
		return c.write(r)
	case r.Name == "":
		return http.StatusOK, c.listOf(r), nil
	case c.objects[r.Ref] == nil:
		return 0, nil, apierrors.NewNotFound(r.Resource.GroupResource(), r.Name)
	}
	return http.StatusOK, c.present(r, c.objects[r.Ref]), nil
}

func (c *Cluster) answerPlainPath(path string) (code int, answer any, err error) {
	switch path {
	case "/readyz":
		return http.StatusOK, "ok", nil
	case "/metrics":
		var text strings.Builder
		for series, count := range c.metrics {
			fmt.Fprintln(&text, series, count)
		}
		for series, step := range c.rising {
			c.metrics[series] += step
		}
		return http.StatusOK, text.String(), nil
	}
	if found := c.discover(path); found != nil {
		return http.StatusOK, found, nil
	}
	return 0, nil, apierrors.NewNotFound(schema.GroupResource{}, path)
}

func (c *Cluster) listOf(r request) map[string]any {
	items := []any{}
	for _, ref := range c.refs(r.Resource, r.Namespace) {
		if r.selects(c.objects[ref]) {
			items = append(items, c.present(r, c.objects[ref]))
		}
	}
	api, kind := schema.GroupVersion{Group: r.Resource.Group, Version: r.version}.String(), c.resources()[r.Resource].Kind
	if r.wantsMetadata() {
		api, kind = metav1.SchemeGroupVersion.String(), "PartialObjectMetadata"
	}
	return map[string]any{"apiVersion": api, "kind": kind + "List", "items": items, "metadata": map[string]any{"resourceVersion": strconv.Itoa(len(c.events))}}
}

func (r request) wantsMetadata() bool {
	return strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
}

func (c *Cluster) present(r request, object *unstructured.Unstructured) map[string]any {
	if r.wantsMetadata() {
		return map[string]any{"apiVersion": metav1.SchemeGroupVersion.String(), "kind": "PartialObjectMetadata", "metadata": object.Object["metadata"]}
	}
	return c.asRequested(r, object).Object
}

func (r request) selects(object *unstructured.Unstructured) bool {
	byLabels, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil || !byLabels.Matches(labels.Set(object.GetLabels())) {
		return false
	}
	byFields, values := fields.ParseSelectorOrDie(r.URL.Query().Get("fieldSelector")), fields.Set{}
	for _, requirement := range byFields.Requirements() {
		values[requirement.Field], _, _ = unstructured.NestedString(object.Object, strings.Split(requirement.Field, ".")...)
	}
	return byFields.Matches(values)
}

func (c *Cluster) watch(response http.ResponseWriter, r request) {
	sent, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion")) // with none, from the beginning
	for {
		c.mutex.Lock()
		events, changed := c.events[sent:], c.changed
		c.mutex.Unlock()
		sent += len(events)
		for _, happened := range events {
			inNamespace := r.Namespace == "" || happened.ref.Namespace == r.Namespace
			if happened.ref.Resource == r.Resource && inNamespace && r.selects(happened.object) {
				_ = json.NewEncoder(response).Encode(map[string]any{"type": happened.kind, "object": c.present(r, happened.object)}) // the client may have gone
			}
		}
		response.(http.Flusher).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		case <-c.t.Context().Done():
			return
		}
	}
}
