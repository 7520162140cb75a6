package webhookcert

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Both describe what this pod serves, whoever made it: a Secret can be fresh while a pod is not.
var (
	expiryMetric = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "webhook_certificate_expiry_timestamp_seconds",
		Help: "When the served certificate expires, in seconds since 1970.",
	})
	renewalsMetric = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "webhook_certificate_renewals_total",
		Help: "How often this pod has changed to a new certificate.",
	})
)

// record writes an Event at once; a recorder's queue would be lost when the init container exits.
func record(ctx context.Context, api client.Client, about corev1.ObjectReference, reason, message string) {
	logger := log.FromContext(ctx).WithValues("reason", reason, "object", about.Kind+"/"+about.Name)
	logger.Info(message)
	about.APIVersion = "v1"
	err := api.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: about.Name + ".", Namespace: about.Namespace},
		InvolvedObject: about,
		Type:           corev1.EventTypeNormal,
		Reason:         reason,
		Message:        message,
		Source:         corev1.EventSource{Component: fieldManager},
		FirstTimestamp: metav1.Now(),
		LastTimestamp:  metav1.Now(),
		Count:          1,
	})
	if err != nil {
		logger.Error(err, "the Event was not recorded")
	}
}
