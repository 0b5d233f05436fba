package why

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/endpointslice"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (q *inquiry) service(service *corev1.Service) ([]Verdict, error) {
	verdict, err := q.endpoints(service)
	if err != nil {
		return nil, err
	} else if service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
		return []Verdict{verdict}, nil
	}
	nodePort := command("patch", "service", service) + ` -p '{"spec":{"type":"NodePort"}}'  # if the cluster has none`
	cause := because(
		"NoLoadBalancer",
		"nothing has given it one: that takes a cloud provider's controller, or one such as MetalLB",
	).
		titled("nothing gives LoadBalancer Services an address").
		try("%s", editParentOr(nodePort, service, typeSource))
	if event, err := q.lastWarning(
		service,
		"SyncLoadBalancerFailed",
		"AllocationFailed",
		"FailedDeployModel",
	); err != nil {
		cause = cause.from(unseen("its events", err))
	} else if event != nil {
		cause = because(
			"LoadBalancerFailed",
			"its controller said %s ago: %s",
			text.Span(lastSeen(event), q.now()),
			event.Message,
		).titled("%s", event.Message)
	}
	return []Verdict{
		verdict,
		because("NoAddress", "service %s is a LoadBalancer with no address", nameOf(service)).from(cause).stuck(),
	}, nil
}

func (q *inquiry) endpoints(service *corev1.Service) (Verdict, error) {
	name := nameOf(service)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return because(
				"ExternalName",
				"service %s needs no endpoints: it is another name for %s",
				name,
				service.Spec.ExternalName,
			).fine(),
			nil
	}
	published, selected, err := q.slicesAndPods(service)
	if err != nil {
		return Verdict{}, err
	}
	ready, unserved := coverage(service, published)
	headline := because("NoEndpoints", "service %s has no ready endpoint", name).of("service", service)
	switch {
	case ready > 0 && len(unserved) == 0:
		fine := because("HasEndpoints", "service %s has %s", name, text.Count(ready, "ready endpoint"))
		return decide(
			fine,
			because("MayNotServe", "%s, which may not answer", fine.Message).of("service", service),
			q.doubts(service, selected),
		), nil
	case ready > 0:
		headline.Message += fmt.Sprintf(" for port %d", unserved[0].Port)
	}
	switch {
	case !endpointslice.SelectsPods(service):
		return headline.from(q.unmirrored(service)).stuck(), nil
	case len(selected) == 0:
		return headline.from(q.unmatched(service)).stuck(), nil
	}
	return headline.from(q.excluded(service, unserved, selected)...).stuck(), nil
}

// slicesAndPods returns a Service's EndpointSlices, and the pods that it selects.
func (q *inquiry) slicesAndPods(service *corev1.Service) ([]*discoveryv1.EndpointSlice, []*corev1.Pod, error) {
	byName := labels.Set{discoveryv1.LabelServiceName: service.Name}.AsSelector()
	published, err := endpointSlices.matching(q, service.Namespace, byName)
	if err != nil || !endpointslice.SelectsPods(service) {
		return published, nil, err
	}
	selected, err := pods.matching(q, service.Namespace, labels.SelectorFromValidatedSet(service.Spec.Selector))
	return published, selected, err
}

// doubts says why the endpoints that are listed as ready may not serve.
func (q *inquiry) doubts(service *corev1.Service, selected []*corev1.Pod) (causes []Cause) {
	if !endpointslice.SelectsPods(service) {
		return q.unmirroredAddresses(service)
	}
	causes = q.staleSlices(service)
	for i, port := range service.Spec.Ports {
		// A program may listen on a port that its pod does not declare, so this is only a warning.
		declared := declaredPorts(selected, port.Protocol)
		if target := port.TargetPort; target.Type == intstr.Int && len(declared) > 0 &&
			!slices.Contains(declared, target.IntVal) {
			causes = append(
				causes,
				because(
					"UndeclaredPort",
					"its targetPort is %d, and its pods declare only %s",
					target.IntVal,
					text.Few(
						strings.Fields(strings.Trim(fmt.Sprint(declared), "[]")),
					),
				).asMinor().try("%s", retarget(service, i, declared)),
			)
		}
	}
	return causes
}

func declaredPorts(selected []*corev1.Pod, protocol corev1.Protocol) []int32 {
	numbers := sets.New[int32]()
	for _, pod := range selected {
		for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for i := range containers {
				for _, port := range containers[i].Ports {
					if port.Protocol == protocol {
						numbers.Insert(port.ContainerPort)
					}
				}
			}
		}
	}
	return sets.List(numbers)
}

// retarget returns the command that points one of a Service's ports at the pods' own, if they have just one.
func retarget(service *corev1.Service, i int, declared []int32) string {
	target := "PORT"
	if len(declared) == 1 {
		target = fmt.Sprint(declared[0])
	}
	patch := fmt.Sprintf(
		`%s --type=json -p '[{"op":"replace","path":"/spec/ports/%d/targetPort","value":%s}]'`,
		command("patch", "service", service),
		i,
		target,
	)
	return editParentOr(patch, service, portSource)
}

// coverage counts the ready endpoints, a pod of two families once, and returns the ports that have none.
func coverage(
	service *corev1.Service,
	published []*discoveryv1.EndpointSlice,
) (ready int, unserved []corev1.ServicePort) {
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
func (q *inquiry) excluded(
	service *corev1.Service,
	ports []corev1.ServicePort,
	selected []*corev1.Pod,
) (causes []Cause) {
	var fit []*corev1.Pod
	for i, compact := range q.compact(selected) {
		switch pod, standing := selected[i], endpointslice.Explain(service, compact, true); {
		case standing == endpointslice.Serving:
			fit = append(fit, pod)
		case standing == endpointslice.OtherFamily:
			causes = append(
				causes,
				because(
					"OtherFamily",
					"pod %s has no address in the Service's IP families, %v",
					nameOf(pod),
					service.Spec.IPFamilies,
				).
					about(nameOf(pod)).
					titled("the pods of service %s have no address in its IP families", nameOf(service)),
			)
		case isServing(pod):
			causes = append(
				causes,
				because(
					"NoAddress",
					"pod %s has no address",
					nameOf(pod),
				).about(nameOf(pod)).
					titled("pods are ready, and have no address"),
			)
		default:
			causes = append(causes, q.ailment(pod))
		}
	}
	if len(fit) == 0 {
		return causes
	}
	for _, port := range ports {
		if !slices.ContainsFunc(
			q.compact(fit),
			func(pod *podcache.Pod) bool { return endpointslice.ServesPort(pod, &port) },
		) {
			i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name })
			return append(
				causes,
				because(
					"NoSuchPort",
					"its targetPort is %q, and no ready pod has a %s port of that name",
					port.TargetPort.StrVal,
					port.Protocol,
				).
					try("%s", retarget(service, i, declaredPorts(fit, port.Protocol))),
			)
		}
	}
	return append(causes, q.unpublished(service, fit))
}

// unpublished says why pods that are fit to serve are not listed.
func (q *inquiry) unpublished(service *corev1.Service, fit []*corev1.Pod) Cause {
	if !slices.ContainsFunc(q.compact(fit), func(pod *podcache.Pod) bool { return q.servesFromItsNode(service, pod) }) {
		return because("NodeMissing", "%s on a Node that does not exist", podsAre(fit, "is", "are")).about(namesOf(fit)...)
	}
	return because("NotPublished", "%s ready, and not listed", podsAre(fit, "is", "are")).about(namesOf(fit)...).
		from(q.sliceComplaint(service))
}

// servesFromItsNode applies the controller's rule that a pod's Node must exist.
func (q *inquiry) servesFromItsNode(service *corev1.Service, pod *podcache.Pod) bool {
	node, err := nodes.get(q, "", pod.NodeName) // few who own a Service may read Nodes
	return endpointslice.Explain(service, pod, node != nil || err != nil) == endpointslice.Serving
}

// unmatched looks for the workload that should make a Service's pods, or else for the label at fault.
func (q *inquiry) unmatched(service *corev1.Service) Cause {
	selector := labels.Set(service.Spec.Selector)
	cause := because("NoPods", "no pod in namespace %s has the labels %s", service.Namespace, selector).from(slices.Concat(
		makers(
			q,
			deployments,
			"deployment",
			service,
			q.deployment,
			func(d *appsv1.Deployment) (labels.Set, *int32) { return d.Spec.Template.Labels, d.Spec.Replicas },
		),
		makers(
			q,
			statefulSets,
			"statefulset",
			service,
			q.statefulSet,
			func(s *appsv1.StatefulSet) (labels.Set, *int32) { return s.Spec.Template.Labels, s.Spec.Replicas },
		),
		makers(
			q,
			daemonSets,
			"daemonset",
			service,
			q.daemonSet,
			func(s *appsv1.DaemonSet) (labels.Set, *int32) { return s.Spec.Template.Labels, nil },
		),
	)...)
	if anyHolds(cause.Causes) {
		return cause
	}
	cause = cause.try("%s KEY=VALUE", command("set selector", "service", service))
	if parent, found := parentOf(service); found {
		cause = cause.try("%s  # Reeve sets the selector, so see why this has no pod", parent.command("describe", ""))
	}
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if isParentsLabel(service, key) {
			continue
		}
		rest := maps.Clone(selector)
		if delete(rest, key); len(rest) == 0 {
			break
		}
		near, err := pods.matching(q, service.Namespace, rest.AsSelectorPreValidated())
		if err != nil {
			return cause.from(unseen("other pods", err))
		} else if len(near) > 0 {
			value := "null"
			if theirs, has := near[0].Labels[key]; has {
				value = strconv.Quote(theirs)
			}
			cause = cause.try("").
				from(because("LabelDiffers", "without %s=%s it would select %s", key, selector[key], text.Count(len(near), "pod")).
					try(`%s -p '{"spec":{"selector":{%q:%s}}}'`, command("patch", "service", service), key, value))
		}
	}
	return cause
}

// makers follows the workloads of one kind whose pods a Service would select.
func makers[T metav1.Object](
	q *inquiry,
	a api[T],
	kind string,
	service *corev1.Service,
	judge func(T) (Verdict, error),
	template func(T) (_ labels.Set, replicas *int32),
) (causes []Cause) {
	byLabel, err := filed(q, a, "template", service.Namespace, func(workload T) []string {
		set, _ := template(workload)
		return strings.Split(set.String(), ",")
	})
	if err != nil {
		return []Cause{unseen("the "+a.Resource, err)}
	}
	selector := labels.Set(service.Spec.Selector)
	first, _, _ := strings.Cut(selector.String(), ",")
	for _, workload := range byLabel[first] {
		switch set, replicas := template(workload); {
		case !selector.AsSelectorPreValidated().Matches(set):
		case ptr.Equal(replicas, new(int32(0))):
			causes = append(
				causes,
				because(
					"ScaledToZero",
					"%s %s is scaled to 0",
					kind,
					nameOf(workload),
				).shared().
					try("%s", q.change(owner{kind, service.Namespace, workload.GetName()}, "scale", "--replicas=1")),
			)
		default:
			verdict, err := judge(workload)
			causes = append(causes, link("its "+kind, verdict, err)...)
		}
	}
	return causes
}
