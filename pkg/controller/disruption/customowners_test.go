package disruption

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"
	"k8s.io/utils/clock"
)

var testVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}

// fakeScales serves every kind but Statue, and hangs on Sloths.
type fakeScales struct {
	scale.ScaleInterface
	requests int
}

func (f *fakeScales) Scales(string) scale.ScaleInterface { return f }

func (f *fakeScales) Get(ctx context.Context, resource schema.GroupResource, name string, _ metav1.GetOptions) (*autoscalingv1.Scale, error) {
	f.requests++
	if resource.Resource == "sloths" {
		<-ctx.Done()
		return nil, ctx.Err()
	} else if name == "gone" {
		return nil, apierrors.NewNotFound(resource, name)
	}
	return &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{UID: "uid"}, Spec: autoscalingv1.ScaleSpec{Replicas: 3}}, nil
}

func (*fakeScales) ScaleForResource(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	if resource.Resource == "statues" {
		return schema.GroupVersionKind{}, errors.New("no scale")
	}
	return autoscalingv1.SchemeGroupVersion.WithKind("Scale"), nil
}

func newTestReader() (*scaleReader, *fakeScales) {
	mapper, scales := meta.NewDefaultRESTMapper([]schema.GroupVersion{testVersion}), &fakeScales{}
	for _, kind := range []string{"Herd", "Statue", "Sloth"} {
		mapper.Add(testVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	mapper.Add(testVersion.WithKind("Planet"), meta.RESTScopeRoot)
	return newScaleReader(&Config{Mapper: mapper, ScaleKinds: scales, Scales: scales, Clock: clock.RealClock{}}), scales
}

func TestFaultsOfCustomOwnersNameTheirCause(t *testing.T) {
	for ref, want := range map[reference]string{
		{kind: "Ghost", name: "a", uid: "uid"}:  "no such kind",
		{kind: "Statue", name: "a", uid: "uid"}: "no scale in version v1",
		{kind: "Planet", name: "a", uid: "uid"}: "in the pod's namespace",
		{kind: "Herd", name: "gone"}:            "no longer exists",
		{kind: "Herd", name: "../a"}:            "no longer exists",
		{kind: "Herd", name: "a", uid: "old"}:   "another object",
	} {
		reader, _ := newTestReader()
		if _, err := reader.read(t.Context(), "ns", testVersion.WithKind(ref.kind), ref); !isFault(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: want a fault with %q, have %v", ref, want, err)
		}
	}
}

func TestAResourceThatHangsHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, scales := newTestReader()
		read := func(kind string) (owner, error) {
			return reader.read(t.Context(), "ns", testVersion.WithKind(kind), reference{name: "a", uid: "uid"})
		}
		for round := 1; round <= 2; round++ {
			start := time.Now()
			for range 100 {
				if _, err := read("Sloth"); !errors.Is(err, errUnresponsive) {
					t.Fatal(err)
				}
			}
			if took := time.Since(start); took != scaleTimeout || scales.requests != round {
				t.Errorf("Round %d took %s, and %d requests were sent so far", round, took, scales.requests)
			}
			<-time.After(unresponsivePause)
		}
		if found, err := read("Herd"); found.replicas != 3 || err != nil {
			t.Errorf("Another kind gave %+v, %v", found, err)
		}
	})
}
