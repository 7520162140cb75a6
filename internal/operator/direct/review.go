package direct

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionv1beta1 "k8s.io/api/admission/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/uuid"
	webhookrequest "k8s.io/apiserver/pkg/admission/plugin/webhook/request"
	"k8s.io/utils/ptr"

	"github.com/hookproof/hookproof/internal/model/webhooks"
)

const (
	defaultTimeoutSeconds = 10
	conversionTimeout     = 30 * time.Second
	// maxAnswer is far above the API server's limit for an object.
	maxAnswer = 32 << 20
)

// Review calls an entry's handler at a port of the pod, as a dry run and in the version that the entry asks for.
// Its error is that of a failed call, in the API server's words, unless it wraps ErrNoLine.
func (l *Line) Review(ctx context.Context, entry webhooks.Entry, port int32, request *admissionv1.AdmissionRequest) (*webhookrequest.AdmissionResponse, error) {
	version, err := reviewVersion(entry.AdmissionReviewVersions)
	if err != nil {
		return nil, err
	}
	sent := *request
	sent.UID, sent.DryRun = uuid.NewUUID(), new(true)
	// Both versions have the same fields.
	review := &admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.GroupName + "/" + version, Kind: "AdmissionReview"}, Request: &sent}
	var answer runtime.Object = &admissionv1.AdmissionReview{}
	if version != "v1" {
		answer = &admissionv1beta1.AdmissionReview{}
	}
	timeout := time.Duration(ptr.Deref(entry.TimeoutSeconds, defaultTimeoutSeconds)) * time.Second
	if err := l.post(ctx, entry, port, timeout, review, answer); err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	}
	response, err := webhookrequest.VerifyAdmissionResponse(sent.UID, entry.Type() == webhooks.Mutating, answer)
	if err != nil {
		return nil, fmt.Errorf("received invalid webhook response: %w", err)
	}
	return response, nil
}

// Convert asks a converter at a port of the pod for an object in another version, which need not be served. It prunes nothing.
func (l *Line) Convert(ctx context.Context, entry webhooks.Entry, port int32, object map[string]any, apiVersion string) (map[string]any, error) {
	original := &unstructured.Unstructured{Object: object}
	converted, err := l.convert(ctx, entry, port, original, apiVersion)
	if err != nil {
		return nil, fmt.Errorf("conversion webhook for %v failed: %w", original.GroupVersionKind(), err)
	}
	if err := restoreMetadata(original, converted, apiVersion); err != nil {
		return nil, fmt.Errorf("conversion webhook for %v returned invalid object: %w", original.GroupVersionKind(), err)
	}
	return converted.Object, nil
}

func (l *Line) convert(ctx context.Context, entry webhooks.Entry, port int32, object *unstructured.Unstructured, apiVersion string) (*unstructured.Unstructured, error) {
	version, err := reviewVersion(entry.ConversionReviewVersions)
	if err != nil {
		return nil, err
	}
	review := &apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.GroupName + "/" + version, Kind: "ConversionReview"},
		Request:  &apiextensionsv1.ConversionRequest{UID: uuid.NewUUID(), DesiredAPIVersion: apiVersion, Objects: []runtime.RawExtension{{Object: object}}},
	}
	var answer apiextensionsv1.ConversionReview
	if err := l.post(ctx, entry, port, conversionTimeout, review, &answer); err != nil {
		return nil, err
	}
	switch response := answer.Response; {
	case version == "v1" && answer.TypeMeta != review.TypeMeta:
		return nil, fmt.Errorf("expected webhook response of %v, got %v", review.GroupVersionKind(), answer.GroupVersionKind())
	case response == nil:
		return nil, errors.New("no response provided")
	case version == "v1" && response.UID != review.Request.UID:
		return nil, fmt.Errorf("expected response.uid=%q, got %q", review.Request.UID, response.UID)
	case response.Result.Status != metav1.StatusSuccess && response.Result.Message != "":
		return nil, errors.New(response.Result.Message)
	case response.Result.Status != metav1.StatusSuccess:
		return nil, fmt.Errorf("response.result.status was '%s', not 'Success'", response.Result.Status)
	case len(response.ConvertedObjects) != 1:
		return nil, fmt.Errorf("returned %d objects, expected 1", len(response.ConvertedObjects))
	}
	converted := &unstructured.Unstructured{}
	return converted, json.Unmarshal(answer.Response.ConvertedObjects[0].Raw, &converted.Object)
}

// restoreMetadata lets a converter change the labels and annotations, and nothing else of the metadata.
func restoreMetadata(original, converted *unstructured.Unstructured, apiVersion string) error {
	identity := func(object *unstructured.Unstructured) [4]string {
		return [4]string{object.GetKind(), object.GetNamespace(), object.GetName(), string(object.GetUID())}
	}
	if converted.GetAPIVersion() != apiVersion {
		return fmt.Errorf("invalid groupVersion (expected %v, received %v)", apiVersion, converted.GetAPIVersion())
	}
	if identity(original) != identity(converted) {
		return fmt.Errorf("must have the same kind, namespace, name and UID: %q != %q", identity(original), identity(converted))
	}
	labels, annotations := converted.GetLabels(), converted.GetAnnotations()
	converted.Object["metadata"] = runtime.DeepCopyJSONValue(original.Object["metadata"])
	converted.SetLabels(labels)
	converted.SetAnnotations(annotations)
	return nil
}

// reviewVersion is the first that the API server knows.
func reviewVersion(wanted []string) (string, error) {
	index := slices.IndexFunc(wanted, func(version string) bool { return version == "v1" || version == "v1beta1" })
	if index < 0 {
		return "", fmt.Errorf("%w: the entry asks for no known version of a review", ErrNoLine)
	}
	return wanted[index], nil
}

// post calls the entry under its Service's name, and trusts only its bundle.
func (l *Line) post(ctx context.Context, entry webhooks.Entry, port int32, timeout time.Duration, review, answer any) error {
	endpoint, err := endpointOf(entry)
	if err != nil {
		return err
	}
	body, err := json.Marshal(review)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	address := fmt.Sprintf("https://%s:%d%s?timeout=%s", endpoint.DNSName(), endpoint.Port, entry.Path(), timeout)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {runtime.ContentTypeJSON}, "Accept": {"application/json, */*"}, "User-Agent": {"hookproof"}}
	client := http.Client{Transport: l.transport(destination{port, endpoint.DNSName(), string(entry.Bundle())})}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return err
	}
	if response.StatusCode < http.StatusOK || response.StatusCode > http.StatusPartialContent {
		return apierrors.NewGenericServerResponse(response.StatusCode, http.MethodPost, schema.GroupResource{}, "", strings.TrimSpace(string(body)), 0, true)
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return fmt.Errorf("couldn't get version/kind; json parse error: %w", err)
	}
	return nil
}

func endpointOf(entry webhooks.Entry) (webhooks.Endpoint, error) {
	endpoint, hasPods := entry.Endpoint()
	if !hasPods {
		return endpoint, fmt.Errorf("%w: %s leads to no Service with pods", ErrNoLine, entry)
	}
	return endpoint, nil
}
