// Package podtemplate copies pod templates as JSON, so that a field which is newer than our types survives.
package podtemplate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
)

// Template is the template of a pod, a claim or a Job, or an object that is made from one.
type Template struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
}

// Owner is an object with a template, as the API server has sent it.
type Owner struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template             Template   `json:"template"`
		VolumeClaimTemplates []Template `json:"volumeClaimTemplates"`
		JobTemplate          Template   `json:"jobTemplate"`
	} `json:"spec"`
}

// Do sends a request whose answer is an owner.
func Do(ctx context.Context, request *rest.Request) (*Owner, error) {
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	var owner Owner
	return &owner, json.Unmarshal(body, &owner)
}

// Read returns the template of a cached owner. It returns failure.ErrStale if the owner's spec has changed since, or
// its deletion has begun. No create or adoption can be made on that condition, so each reads the owner just before.
func Read(ctx context.Context, client rest.Interface, resource string, cached metav1.Object) (Template, error) {
	live, err := ReadOwner(ctx, client, resource, cached)
	if err != nil {
		return Template{}, err
	}
	return live.Spec.Template, nil
}

// ReadOwner is Read for an owner's other templates.
func ReadOwner(ctx context.Context, client rest.Interface, resource string, cached metav1.Object) (*Owner, error) {
	live, err := Do(ctx, client.Get().Namespace(cached.GetNamespace()).Resource(resource).Name(cached.GetName()))
	switch {
	case apierrors.IsNotFound(err) || err == nil && (live.UID != cached.GetUID() || live.Generation != cached.GetGeneration()):
		return nil, failure.ErrStale
	case err != nil:
		return nil, fmt.Errorf("reading %s/%s: %w", resource, cached.GetName(), err)
	}
	return live, nil
}

// WithJSON sets the body of a request.
func WithJSON[T any](request *rest.Request, object T) (*rest.Request, error) {
	body, err := json.Marshal(object)
	return request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), err
}

// Pod returns what a pod takes from the template. The two share their maps and slices.
func (t Template) Pod(generateName string) Template {
	return Template{Spec: t.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: generateName, Labels: t.Labels, Annotations: t.Annotations, Finalizers: t.Finalizers,
	}}
}

// PostRequest returns the request that creates the object.
func (t Template) PostRequest(client rest.Interface, namespace, resource string) *rest.Request {
	spec := t.Spec
	if len(spec) == 0 {
		spec = json.RawMessage("null")
	}
	// The encoder would parse the spec again, for each pod.
	body := fmt.Appendf(nil, `{"metadata":%s,"spec":%s}`, Encode(&t.ObjectMeta), spec)
	return client.Post().UseProtobufAsDefault().Namespace(namespace).Resource(resource).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
}

// Post creates the object, and decodes the answer into created.
func (t Template) Post(
	ctx context.Context, client rest.Interface, namespace, resource string, created runtime.Object,
) error {
	return t.PostRequest(client, namespace, resource).Do(ctx).Into(created)
}

// Typed returns the fields that our types have.
func (t Template) Typed() (corev1.PodTemplateSpec, error) {
	typed := corev1.PodTemplateSpec{ObjectMeta: t.ObjectMeta}
	if err := utiljson.Unmarshal(t.Spec, &typed.Spec); err != nil {
		return typed, fmt.Errorf("decoding a pod template: %w", err)
	}
	return typed, nil
}

// Equal reports whether two templates mean the same. One that cannot be decoded equals none.
func Equal(a, b Template) bool {
	typedA, errA := a.Typed()
	typedB, errB := b.Typed()
	if errA != nil || errB != nil || !equality.Semantic.DeepEqual(&typedA, &typedB) {
		return false
	}
	var specA, specB any
	return utiljson.Unmarshal(a.Spec, &specA) == nil && utiljson.Unmarshal(b.Spec, &specB) == nil && sameJSON(specA, specB)
}

// sameJSON is for the fields that our types lack. It must let equal quantities pass, and cannot tell which strings are any.
func sameJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isObject := b.(map[string]any)
		return isObject && maps.EqualFunc(a, b, sameJSON)
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, sameJSON)
	case string:
		b, isString := b.(string)
		return isString && (a == b || sameQuantity(a, b))
	default:
		return a == b
	}
}

func sameQuantity(a, b string) bool {
	quantityA, errA := resource.ParseQuantity(a)
	quantityB, errB := resource.ParseQuantity(b)
	return errA == nil && errB == nil && quantityA.Equal(quantityB)
}
