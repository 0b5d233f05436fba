package why

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/endpointslice"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
)

func (q *inquiry) service(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	service, err := q.CoreV1().Services(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	verdict, err := q.endpoints(ctx, service)
	return []Verdict{verdict}, err
}

func (q *inquiry) endpoints(ctx context.Context, service *corev1.Service) (Verdict, error) {
	name := nameOf(service)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return because("ExternalName", "service %s needs no endpoints: it is another name for %s", name, service.Spec.ExternalName).fine(), nil
	}
	byService := metav1.ListOptions{LabelSelector: labels.Set{discoveryv1.LabelServiceName: service.Name}.String()}
	published, err := q.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, kube.Cached(byService))
	if err != nil {
		return Verdict{}, err
	}
	ready, unserved := coverage(service, published.Items)
	headline := because("NoEndpoints", "service %s has no ready endpoint", name)
	switch {
	case ready > 0 && len(unserved) == 0:
		return because("HasEndpoints", "service %s has %s", name, text.Count(ready, "ready endpoint")).fine(), nil
	case ready > 0:
		headline = because("NoEndpoints", "service %s has no ready endpoint for port %d", name, unserved[0].Port)
	}
	if !endpointslice.SelectsPods(service) {
		return headline.from(because("NoSelector", "it has no selector, so its EndpointSlices are for you or another program to write")).stuck(), nil
	}
	pods, err := q.Pods(ctx, service.Namespace, &metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	if err != nil {
		return Verdict{}, err
	}
	var causes []Cause
	if len(pods) == 0 {
		causes, err = q.unmatched(ctx, service)
	} else {
		causes, err = q.excluded(ctx, service, unserved, pods)
	}
	return headline.from(causes...).stuck(), err
}

// coverage counts the ready endpoints, a pod of two families once, and returns the ports that have none.
func coverage(service *corev1.Service, published []discoveryv1.EndpointSlice) (ready int, unserved []corev1.ServicePort) {
	targets, served := sets.New[string](), sets.New[string]()
	for _, slice := range published {
		for _, endpoint := range slice.Endpoints {
			if !ptr.Deref(endpoint.Conditions.Ready, true) {
				continue
			}
			targets.Insert(ptr.Deref(endpoint.TargetRef, corev1.ObjectReference{Name: endpoint.Addresses[0]}).Name)
			for _, port := range slice.Ports {
				served.Insert(ptr.Deref(port.Name, ""))
			}
		}
	}
	return len(targets), where(service.Spec.Ports, func(port corev1.ServicePort) bool { return !served.Has(port.Name) })
}

// excluded says why none of the pods that a Service selects serves its ports.
func (q *inquiry) excluded(ctx context.Context, service *corev1.Service, ports []corev1.ServicePort, pods []*corev1.Pod) ([]Cause, error) {
	var causes []Cause
	var fit []*corev1.Pod
	for _, pod := range pods {
		switch name := nameOf(pod); endpointslice.Explain(service, podcache.Compact(pod, nil), true) {
		case endpointslice.Serving:
			fit = append(fit, pod)
		case endpointslice.OtherFamily:
			causes = append(causes, because("OtherFamily", "pod %s has no address in the Service's IP families, %v", name, service.Spec.IPFamilies).about(name))
		default:
			if isServing(pod) {
				causes = append(causes, because("NoAddress", "pod %s has no address", name).about(name))
			} else {
				causes = append(causes, ailment(pod, q.now()))
			}
		}
	}
	if len(fit) == 0 {
		return causes, nil
	}
	for _, port := range ports {
		if !slices.ContainsFunc(kube.Compact(fit), func(pod *podcache.Pod) bool { return endpointslice.ServesPort(pod, &port) }) {
			return append(causes, because("NoSuchPort", "its targetPort is %q, and no ready pod has a %s port of that name", port.TargetPort.StrVal, port.Protocol)), nil
		}
	}
	cause, err := q.unpublished(ctx, service, fit)
	return append(causes, cause), err
}

// unpublished says why pods that are fit to serve are not listed.
func (q *inquiry) unpublished(ctx context.Context, service *corev1.Service, fit []*corev1.Pod) (Cause, error) {
	nodes, err := q.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, kube.Cached(metav1.ListOptions{}))
	if err == nil {
		existing := sets.New(namesOf(resource.Pointers(nodes.Items))...)
		if !slices.ContainsFunc(fit, func(pod *corev1.Pod) bool {
			return endpointslice.Explain(service, podcache.Compact(pod, nil), existing.Has(pod.Spec.NodeName)) == endpointslice.Serving
		}) {
			return because("NodeMissing", "%s on a Node that does not exist", podsAre(fit, "is", "are")).about(namesOf(fit)...), nil
		}
	} else if !apierrors.IsForbidden(err) { // few who own a Service may list Nodes
		return Cause{}, err
	}
	return because("NotPublished", "%s ready, and not listed", podsAre(fit, "is", "are")).about(namesOf(fit)...).
		from(q.complaint(ctx, "Service", service, controllers.EndpointSlice, "FailedToUpdateEndpointSlices")), nil
}

// unmatched looks for the Deployment that should make a Service's pods, or else for the label at fault.
func (q *inquiry) unmatched(ctx context.Context, service *corev1.Service) ([]Cause, error) {
	selector := labels.Set(service.Spec.Selector)
	cause := because("NoPods", "no pod in namespace %s has the labels %s", service.Namespace, selector)
	list, err := q.AppsV1().Deployments(service.Namespace).List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	makers := where(resource.Pointers(list.Items), func(d *appsv1.Deployment) bool {
		return selector.AsSelector().Matches(labels.Set(d.Spec.Template.Labels))
	})
	for _, d := range kube.ByName(makers) {
		if *d.Spec.Replicas == 0 {
			cause = cause.from(because("ScaledToZero", "deployment %s is scaled to 0", nameOf(d)).try("kubectl -n %s scale deployment/%s --replicas=1", d.Namespace, d.Name))
		} else if verdict, err := q.rollout(ctx, d); err != nil {
			return nil, err
		} else {
			cause = cause.from(verdict.Cause)
		}
	}
	if len(makers) > 0 || len(selector) == 1 {
		return []Cause{cause}, nil
	}
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		rest := maps.Clone(selector)
		delete(rest, key)
		near, err := q.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(service.Namespace).
			List(ctx, kube.Cached(metav1.ListOptions{LabelSelector: rest.String()}))
		if err != nil {
			return nil, err
		} else if len(near.Items) > 0 {
			cause = cause.from(because("LabelDiffers", "without %s=%s it would select %s", key, selector[key], text.Count(len(near.Items), "pod")))
		}
	}
	return []Cause{cause}, nil
}
