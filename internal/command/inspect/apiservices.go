package inspect

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hookproof/hookproof/internal/model/objects"
	"github.com/hookproof/hookproof/internal/model/webhooks"
	"github.com/hookproof/hookproof/pkg/assert"
)

// apiService is what matters of that kind.
type apiService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Service is nil for an API that the API server serves itself.
		Service               *admissionv1.ServiceReference `json:"service"`
		CABundle              []byte                        `json:"caBundle"`
		InsecureSkipTLSVerify bool                          `json:"insecureSkipTLSVerify"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// addAPIServices adds a finding for each that leads to a Service, and gives it to the entries that go through it.
func (in *inspection) addAPIServices(ctx context.Context) {
	list, err := in.survey.Client.Dynamic.Resource(objects.APIServices).List(ctx, metav1.ListOptions{})
	if err != nil {
		in.leaveOut("APIServices: %v", err)
		return
	}
	faults := map[string]error{}
	for i := range list.Items {
		service, err := objects.As[apiService](&list.Items[i])
		if err != nil {
			in.leaveOut("the APIService %s: %v", list.Items[i].GetName(), err)
			return
		}
		faults[service.Name] = nil
		if service.Spec.Service != nil {
			faults[service.Name] = in.addAPIService(ctx, service)
		}
	}
	for i, entry := range in.entries {
		// The path is /apis/GROUP/VERSION/RESOURCE.
		parts := strings.Split(entry.Path(), "/")
		if !entry.CallsAPIServer() || entry.Unused || len(parts) < 4 || parts[1] != "apis" {
			continue
		}
		name := parts[3] + "." + parts[2]
		fault, exists := faults[name]
		if !exists {
			fault = assert.Wanted("the APIService "+name+", to which the API server passes the call on", "that it does not exist")
		}
		in.Entries[i].Status, in.Entries[i].Cause = Sound, ""
		in.Entries[i].conclude(fault)
	}
}

// addAPIService returns its fault, or nil.
func (in *inspection) addAPIService(ctx context.Context, service *apiService) error {
	entry := webhooks.Entry{Holder: objects.Ref{Resource: objects.APIServices, Name: service.Name}}
	entry.Name, entry.ClientConfig = service.Name, admissionv1.WebhookClientConfig{Service: service.Spec.Service, CABundle: service.Spec.CABundle}
	finding := newFinding(entry)
	fault := available(service)
	// The API server's own test of availability does not verify the certificate.
	if _, inCluster := entry.Endpoint(); fault == nil && inCluster && !service.Spec.InsecureSkipTLSVerify {
		backend, err := in.survey.Backend(ctx, entry)
		fault = examine(backend, err, &finding, time.Now())
		if fault != nil && !errors.As(fault, new(*assert.Mismatch)) {
			in.leaveOut("the certificate of the APIService %s: %v", service.Name, fault)
			fault = nil
		}
	}
	finding.conclude(fault)
	in.Entries = append(in.Entries, finding)
	return fault
}

func available(service *apiService) error {
	found := cmp.Or(meta.FindStatusCondition(service.Status.Conditions, "Available"), &metav1.Condition{})
	wanted := "the APIService " + service.Name + " to be available, or discovery fails and no namespace can be deleted"
	switch {
	case found.Status == metav1.ConditionTrue:
		return nil
	case found.Reason == "ServiceNotFound":
		return assert.Wanted(wanted, "it left over: its Service %s/%s does not exist", service.Spec.Service.Namespace, service.Spec.Service.Name)
	}
	return assert.Wanted(wanted, "it unavailable: %s", cmp.Or(found.Message, found.Reason, "it has no such condition yet"))
}
