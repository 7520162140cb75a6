package observe

import (
	"bytes"
	"context"
	"fmt"
	"time"

	clientmodel "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/internal/platform/kube"
)

const (
	requestsMetric    = "apiserver_admission_webhook_request_total"
	rejectionsMetric  = "apiserver_admission_webhook_rejection_count"
	failOpenMetric    = "apiserver_admission_webhook_fail_open_count"
	conversionsMetric = "apiserver_crd_conversion_webhook_duration_seconds_count"
	startMetric       = "process_start_time_seconds"
)

// Coverage reads the API server's own count of its calls to webhooks, since it started.
func Coverage(ctx context.Context, client *kube.Client) (webhooks.Coverage, error) {
	text, err := client.Discovery().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept-Encoding", "identity").DoRaw(ctx)
	if err != nil {
		return webhooks.Coverage{}, fmt.Errorf("read the API server's metrics: %w", err)
	}
	return parseCoverage(text)
}

func parseCoverage(text []byte) (webhooks.Coverage, error) {
	// The whole runs to megabytes.
	var wanted bytes.Buffer
	for line := range bytes.Lines(text) {
		switch name := line[:max(bytes.IndexAny(line, "{ "), 0)]; string(name) {
		case requestsMetric, rejectionsMetric, failOpenMetric, conversionsMetric, startMetric:
			wanted.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	coverage := webhooks.Coverage{Answered: map[webhooks.Call]int{}, FailedOpen: map[webhooks.Call]int{}, FailedClosed: map[webhooks.Call]int{}}
	for name, family := range families {
		for _, metric := range family.Metric {
			count(&coverage, name, metric)
		}
	}
	return coverage, err
}

func count(coverage *webhooks.Coverage, name string, metric *clientmodel.Metric) {
	labels := map[string]string{}
	for _, pair := range metric.Label {
		labels[pair.GetName()] = pair.GetValue()
	}
	call := webhooks.Call{Type: webhooks.Validating, Name: labels["name"], Operation: labels["operation"]}
	if labels["type"] == "admit" {
		call.Type = webhooks.Mutating
	}
	value := int(metric.GetUntyped().GetValue())
	switch {
	// A call that failed open is not rejected either, but has another code.
	case name == requestsMetric && labels["code"] == "200" && labels["rejected"] == "false":
		coverage.Answered[call] += value
	case name == rejectionsMetric && labels["error_type"] == "no_error":
		coverage.Answered[call] += value
	// The call failed, or its patch could not be applied.
	case name == rejectionsMetric:
		coverage.FailedClosed[webhooks.Call{Type: call.Type, Name: call.Name}] += value
	case name == startMetric:
		coverage.Started = time.UnixMilli(int64(metric.GetUntyped().GetValue() * 1000))
	case name == failOpenMetric:
		coverage.FailedOpen[call] += value
	case name == conversionsMetric && labels["succeeded"] == "true":
		coverage.Answered[webhooks.Call{Type: webhooks.Conversion, Name: labels["crd_name"], Operation: webhooks.Convert}] += value
	case name == conversionsMetric:
		coverage.FailedClosed[webhooks.Call{Type: webhooks.Conversion, Name: labels["crd_name"]}] += value
	}
}
