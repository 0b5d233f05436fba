package podcache

import (
	"fmt"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	"k8s.io/apimachinery/pkg/api/resource"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// randomPods fills every field, and then puts in the values that Compact looks
// for. Each pod has its predecessor's controller, and some of its other parts.
func randomPods(n int) []corev1.Pod {
	r := rand.New(rand.NewSource(1))
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, r, scheme.Codecs).NilChance(0.2).NumElements(1, 2)
	often := func(edit func()) {
		if r.Intn(3) > 0 {
			edit()
		}
	}
	pods, statuses := make([]corev1.Pod, n), []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionFalse}
	for i := range pods {
		pod, previous := &pods[i], &pods[max(0, i-1)]
		filler.Fill(pod)
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kept", fmt.Sprint(i))
		pod.OwnerReferences = append(
			pod.OwnerReferences,
			metav1.OwnerReference{UID: "boss", Controller: new(true), BlockOwnerDeletion: new(r.Intn(2) == 0)},
		)
		often(func() { pod.Labels, pod.Namespace = previous.Labels, previous.Namespace })
		often(func() { pod.Spec.Containers, pod.Spec.InitContainers = previous.Spec.Containers, nil })
		often(func() { pod.Status.StartTime = new(metav1.Unix(int64(i), 0)) })
		often(func() { pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted" })
		often(func() { pod.Spec.Tolerations = []corev1.Toleration{{TolerationSeconds: new(r.Int63n(2))}} })
		often(func() {
			pod.Spec.Resources = &corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")},
			}
		})
		often(func() {
			pinned := corev1.NodeSelectorRequirement{
				Key:      metav1.ObjectNameField,
				Operator: corev1.NodeSelectorOpIn,
				Values:   []string{"node-1"},
			}
			pod.Spec.NodeName, pod.Spec.Affinity = "", &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
					NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{pinned}}},
				},
			}}
		})
		for j := range pod.Spec.Volumes {
			often(func() { pod.Spec.Volumes[j].PersistentVolumeClaim = nil })
			often(func() { pod.Spec.Volumes[j].Ephemeral = nil })
		}
		for j, kind := range []corev1.PodConditionType{corev1.PodReady, corev1.DisruptionTarget}[:len(pod.Status.Conditions)] {
			often(func() { pod.Status.Conditions[j].Type, pod.Status.Conditions[j].Status = kind, statuses[r.Intn(2)] })
		}
		for j := range min(len(pod.Spec.InitContainers), len(pod.Status.InitContainerStatuses)) {
			pod.Status.InitContainerStatuses[j].Name = pod.Spec.InitContainers[j].Name
			often(func() { pod.Spec.InitContainers[j].RestartPolicy = new(corev1.ContainerRestartPolicyAlways) })
		}
	}
	return pods
}

func TestPruningAndSharingChangeNoPod(t *testing.T) {
	served := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, Items: randomPods(200)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		if err := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(served, w); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	config, annotations := &rest.Config{Host: server.URL}, []string{"kept"}

	whole, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	source, err := NewSourceForConfig(config, server.Client(), annotations)
	if err != nil {
		t.Fatal(err)
	}
	pods, err := source.List(t.Context(), "", labels.Everything())
	if err != nil || len(pods) != len(served.Items) {
		t.Fatalf("%d pods, %v", len(pods), err)
	}
	filled := map[string]bool{}
	for i, pod := range pods {
		if want := Compact(&whole.Items[i], annotations); !reflect.DeepEqual(want, pod) {
			t.Fatal(cmp.Diff(want, pod))
		}
		for field, value := range reflect.ValueOf(*pod).Fields() {
			filled[field.Name] = filled[field.Name] || !value.IsZero()
		}
	}
	for field, ever := range filled {
		if !ever {
			t.Errorf("No pod has a value in %s, so a missing input would go unseen: teach randomPods", field)
		}
	}
}

func TestSiblingsShareTheirLabels(t *testing.T) {
	source := NewSource(nil, nil)
	sibling := func() *Pod {
		return source.Compact(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{
				"app": "web",
			},
			OwnerReferences: []metav1.OwnerReference{{UID: "boss", Controller: new(true)}},
		}})
	}
	if first, second := sibling(), sibling(); reflect.ValueOf(first.Labels).
		Pointer() !=
		reflect.ValueOf(second.Labels).
			Pointer() {
		t.Error("Each has a map of its own")
	}
}
