package prune

import (
	"math/rand"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

var setType = reflect.TypeFor[appsv1.ReplicaSet]()

// roundTrip encodes obj as a server would, and decodes it through mask, or whole if that is nil.
func roundTrip(t *testing.T, obj runtime.Object, mask *Mask) runtime.Object {
	t.Helper()
	decoded, err := runtime.Decode(decoderFor(mask), encode(t, obj))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func decoderFor(mask *Mask) runtime.Serializer {
	mediaTypes := scheme.Codecs.SupportedMediaTypes()
	if mask != nil {
		mediaTypes = newSerializers(scheme.Codecs, "ReplicaSet", mask).SupportedMediaTypes()
	}
	info, _ := runtime.SerializerInfoForMediaType(mediaTypes, runtime.ContentTypeProtobuf)
	return info.Serializer
}

func encode(t *testing.T, obj runtime.Object) []byte {
	t.Helper()
	data, err := runtime.Encode(scheme.Codecs.WithoutConversion().EncoderForVersion(decoderFor(nil), appsv1.SchemeGroupVersion), obj)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPruningAgreesWithEditing(t *testing.T) {
	for name, tc := range map[string]struct {
		mask *Mask
		edit func(*appsv1.ReplicaSet)
	}{
		"nothing": {Without(setType), func(*appsv1.ReplicaSet) {}},
		"without": {Without(setType, "metadata.managedFields", "spec.template.spec.containers.env", "status"), func(set *appsv1.ReplicaSet) {
			set.ManagedFields, set.Status = nil, appsv1.ReplicaSetStatus{}
			for i := range set.Spec.Template.Spec.Containers {
				set.Spec.Template.Spec.Containers[i].Env = nil
			}
		}},
		"only": {Only(setType, "metadata.name", "spec.replicas", "spec.template.spec.containers.image"), func(set *appsv1.ReplicaSet) {
			kept := appsv1.ReplicaSet{TypeMeta: set.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: set.Name}, Spec: appsv1.ReplicaSetSpec{Replicas: set.Spec.Replicas}}
			for _, container := range set.Spec.Template.Spec.Containers {
				kept.Spec.Template.Spec.Containers = append(kept.Spec.Template.Spec.Containers, corev1.Container{Image: container.Image})
			}
			*set = kept
		}},
		"a field and its part": {Only(setType, "spec.replicas", "spec", "spec.selector"), func(set *appsv1.ReplicaSet) {
			*set = appsv1.ReplicaSet{TypeMeta: set.TypeMeta, Spec: set.Spec}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0.3)
			for range 20 {
				list := &appsv1.ReplicaSetList{ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "next"}, Items: make([]appsv1.ReplicaSet, 2)}
				filler.Fill(&list.Items[0])
				filler.Fill(&list.Items[1])

				want, wantList := roundTrip(t, &list.Items[0], nil).(*appsv1.ReplicaSet), roundTrip(t, list, nil).(*appsv1.ReplicaSetList)
				for _, set := range []*appsv1.ReplicaSet{want, &wantList.Items[0], &wantList.Items[1]} {
					tc.edit(set)
				}
				// Both are decoded first, which would show a buffer that the first still used.
				have, haveList := roundTrip(t, &list.Items[0], tc.mask), roundTrip(t, list, tc.mask)
				if !reflect.DeepEqual(have, want) || !reflect.DeepEqual(haveList, wantList) {
					t.Fatal(cmp.Diff(want, have), cmp.Diff(wantList, haveList))
				}
			}
		})
	}
}

func TestOtherKindsPassWhole(t *testing.T) {
	status := &metav1.Status{Status: metav1.StatusFailure, Message: "too old", Code: 410}
	if diff := cmp.Diff(roundTrip(t, status, nil), roundTrip(t, status, Only(setType, "metadata.name"))); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenInputFailsAsItWouldWhole(t *testing.T) {
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"app": "web"}}}
	data, whole, pruning := encode(t, set), decoderFor(nil), decoderFor(Only(setType, "metadata.name"))
	for length := range data {
		_, want := runtime.Decode(whole, data[:length])
		if _, err := runtime.Decode(pruning, data[:length]); (err == nil) != (want == nil) {
			t.Errorf("The first %d bytes gave %v, and without pruning %v", length, err, want)
		}
	}
}

func TestAnUnknownFieldPanics(t *testing.T) {
	defer func() {
		if want, have := `spec.replica: v1.ReplicaSetSpec has no field "replica"`, recover(); have != want {
			t.Errorf("The panic is %v", have)
		}
	}()
	Only(setType, "spec.replica")
}

func TestADigestCoversWhatIsNotKept(t *testing.T) {
	mask := Without(setType).Digesting(setType, "spec.template.spec.hostname", "containers.image")
	digested := func(command string) corev1.PodSpec {
		set := &appsv1.ReplicaSet{}
		set.Spec.Template.Spec = corev1.PodSpec{Hostname: "own", Containers: []corev1.Container{{Image: "app", Command: []string{command}}}}
		return roundTrip(t, set, mask).(*appsv1.ReplicaSet).Spec.Template.Spec
	}
	serve := digested("serve")
	if diff := cmp.Diff([]corev1.Container{{Image: "app"}}, serve.Containers); diff != "" {
		t.Error(diff)
	}
	if serve.Hostname != digested("serve").Hostname || serve.Hostname == digested("migrate").Hostname {
		t.Errorf("The digest %x does not follow the command", serve.Hostname)
	}
}
