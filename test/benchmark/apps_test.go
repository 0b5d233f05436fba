package benchmark

import (
	"context"
	"fmt"
	"net/netip"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	podsPerApp = 10
	// sharedLabel is on every pod and in every selector, and sorts first.
	sharedLabel = "app.kubernetes.io/part-of"
)

func appName(i int) string  { return fmt.Sprint("app-", i) }
func nodeName(i int) string { return fmt.Sprint("node-", i) }

// app is a Deployment that is rolled out, with its Service. Its pods are spread over ten Nodes.
type app struct {
	namespace, name string
	// number decides its addresses, and firstNode where its pods are.
	number, firstNode int
	// oldRevisions is how many empty ReplicaSets it has.
	oldRevisions int
	// extra labels are on its pods, and in no selector of its own.
	extra objects.Labels
	// small pods have one container, with no more than an image.
	small bool
}

func (a app) selector() objects.Labels { return objects.Labels{sharedLabel: "shop", "name": a.name} }
func (a app) pod(i int) string         { return fmt.Sprint(a.name, "-5d8f7c6b9d-", i) }

func (a app) budget() *policyv1.PodDisruptionBudget {
	return objects.MaxUnavailable(a.namespace, a.name, a.selector(), "2")
}

// A store takes an object as it is, and gives it a UID.
type store func(context.Context, runtime.Object) error

// create makes the objects by hand, which takes a third of the writes that controllers would make.
func (a app) create(ctx context.Context, put store) error {
	deployment := objects.Deployment(a.namespace, a.name, podsPerApp)
	deployment.Spec.Selector.MatchLabels = a.selector()
	// The defaults are spelled out, since the synthetic source adds none.
	deployment.Spec.RevisionHistoryLimit, deployment.Spec.ProgressDeadlineSeconds = new(int32(10)), new(int32(600))
	deployment.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{
		MaxSurge: new(intstr.FromString("25%")), MaxUnavailable: new(intstr.FromString("25%")),
	}}
	template := corev1.PodTemplateSpec{Spec: objects.RealisticPodSpec()}
	if a.small {
		template.Spec = deployment.Spec.Template.Spec
	}
	template.Labels = labels.Merge(labels.Merge(a.selector(), labels.Set{"tier": "web"}), a.extra)
	deployment.Spec.Template = *template.DeepCopy()
	if err := put(ctx, deployment); err != nil {
		return err
	}

	for revision := range a.oldRevisions {
		old := newRevision(deployment, fmt.Sprint("7c9b4f6d8", revision), 0)
		old.Annotations = map[string]string{"deployment.kubernetes.io/revision": fmt.Sprint(revision + 1)}
		old.Spec.Template.Spec.Containers[0].Image += fmt.Sprint("-rc.", revision)
		if err := put(ctx, old); err != nil {
			return err
		}
	}
	set := newRevision(deployment, "5d8f7c6b9d", podsPerApp)
	template.Labels = set.Labels
	if err := put(ctx, set); err != nil {
		return err
	}

	for i := range podsPerApp {
		pod := objects.Pod(a.namespace, a.pod(i), template.Labels, objects.ControllerRef("apps/v1", "ReplicaSet", set))
		pod.Spec = *template.Spec.DeepCopy()
		pod.Spec.NodeName = nodeName(a.firstNode + i)
		for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} { // as admission would
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
		nth := a.number*podsPerApp + i
		objects.SetRunning(pod, netip.AddrFrom4([4]byte{10, byte(128 + nth>>16), byte(nth >> 8), byte(nth)}).String())
		if err := put(ctx, pod); err != nil {
			return err
		}
	}
	return put(ctx, newService(a.namespace, a.name, a.selector()))
}

func newRevision(deployment *appsv1.Deployment, hash string, replicas int32) *appsv1.ReplicaSet {
	set := objects.ReplicaSet(deployment.Namespace, deployment.Name+"-"+hash, replicas, objects.ControllerRef("apps/v1", "Deployment", deployment))
	hashLabel := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	set.Labels = labels.Merge(deployment.Spec.Template.Labels, hashLabel)
	set.Spec.Selector.MatchLabels = labels.Merge(deployment.Spec.Selector.MatchLabels, hashLabel)
	set.Spec.Template = *deployment.Spec.Template.DeepCopy()
	set.Spec.Template.Labels = set.Labels
	return set
}

func newService(namespace, name string, selector objects.Labels) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ServiceSpec{
		Selector: selector, IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol},
		Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromString("app")}},
	}}
}

// serverStore creates objects on a real API server, where a pod's status takes a second write.
func serverStore(client kubernetes.Interface) store {
	groups := map[string]rest.Interface{
		corev1.GroupName: client.CoreV1().RESTClient(), appsv1.GroupName: client.AppsV1().RESTClient(), policyv1.GroupName: client.PolicyV1().RESTClient(),
		batchv1.GroupName: client.BatchV1().RESTClient(), autoscalingv2.GroupName: client.AutoscalingV2().RESTClient(),
	}
	return func(ctx context.Context, obj runtime.Object) error {
		if pod, ok := obj.(*corev1.Pod); ok {
			created, err := client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
			if err != nil {
				return err
			}
			pod.Status.QOSClass = created.Status.QOSClass
			created.Status = pod.Status
			_, err = client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, created, metav1.UpdateOptions{})
			return err
		}
		kinds, _, err := scheme.Scheme.ObjectKinds(obj)
		if err != nil {
			return err
		}
		resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
		namespace := obj.(metav1.Object).GetNamespace()
		return groups[resource.Group].Post().UseProtobufAsDefault().NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).Body(obj).Do(ctx).Into(obj)
	}
}
