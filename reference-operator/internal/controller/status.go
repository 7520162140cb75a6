// Package controller reports on each NIMService and NIMCache whether it is valid. It serves no model.
package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hookproof/hookproof/reference-operator/api/v1alpha1"
	"github.com/hookproof/hookproof/reference-operator/internal/validation"
)

// Status sets the condition Valid on the objects of one kind.
//
// With webhooks off, an object that does not fit the Go types can be stored, and one such object
// would stop a typed informer from listing any. So objects are read unstructured.
type Status struct {
	Client    client.Client
	Validator validation.Validator
	Kind      string
}

// SetupWithManager starts the controller with the manager.
func (s *Status) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).Named(strings.ToLower(s.Kind)).For(s.newObject()).Complete(s)
}

func (s *Status) newObject() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(s.Kind))
	return object
}

type status struct {
	State      string             `json:"state"`
	Conditions []metav1.Condition `json:"conditions"`
}

// Reconcile judges one object, and writes its status if that has changed.
func (s *Status) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := s.newObject()
	if err := s.Client.Get(ctx, request.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	raw, err := object.MarshalJSON()
	if err != nil {
		return ctrl.Result{}, err
	}
	var stored struct {
		Status status `json:"status"`
	}
	if err := json.Unmarshal(raw, &stored); err != nil {
		return ctrl.Result{}, err
	}
	condition := s.judge(ctx, raw)
	condition.ObservedGeneration = object.GetGeneration()
	if !meta.SetStatusCondition(&stored.Status.Conditions, condition) {
		return ctrl.Result{}, nil
	}
	stored.Status.State = condition.Reason
	patch, err := json.Marshal(stored)
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreNotFound(s.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)))
}

func (s *Status) judge(ctx context.Context, raw []byte) metav1.Condition {
	result, err := s.Validator.Judge(ctx, s.Kind, raw, nil)
	if len(result.Errors) > 0 {
		err = result.Errors.ToAggregate()
	}
	if err != nil {
		// Cut to fit the schema's limit on a condition's message.
		return metav1.Condition{Type: "Valid", Status: metav1.ConditionFalse, Reason: "Invalid", Message: fmt.Sprintf("%.8000s", err)}
	}
	return metav1.Condition{Type: "Valid", Status: metav1.ConditionTrue, Reason: "Accepted", Message: "the spec passes every rule"}
}
