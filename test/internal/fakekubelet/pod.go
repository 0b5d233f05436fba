package fakekubelet

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// pod is a pod that a kubelet has admitted, as it was then.
type pod struct {
	*corev1.Pod
	address          string
	since            metav1.Time
	init, containers []*container
	stop             context.CancelFunc
	// update changes the state of the pod or of a container, and has it reported.
	update func(change func())

	initialized, ended bool
}

func (k *kubelets) startPod(stored *corev1.Pod, address string) *pod {
	ctx, stop := context.WithCancel(k.lifetime)
	p := &pod{Pod: stored, address: address, since: now(), stop: stop}
	p.update = func(change func()) {
		k.mu.Lock()
		defer k.mu.Unlock()
		change()
		k.queue.Add(cache.MetaObjectToName(stored))
	}
	for _, spec := range stored.Spec.InitContainers {
		p.init = append(p.init, newContainer(p, spec, k.disk))
	}
	for _, spec := range stored.Spec.Containers {
		p.containers = append(p.containers, newContainer(p, spec, k.disk))
	}
	go p.run(ctx)
	return p
}

func (p *pod) run(ctx context.Context) {
	var sidecars, containers sync.WaitGroup
	defer func() {
		p.stop()
		sidecars.Wait()
		p.update(func() { p.ended = true })
	}()
	initPolicy := p.Spec.RestartPolicy
	if initPolicy == corev1.RestartPolicyAlways {
		initPolicy = corev1.RestartPolicyOnFailure
	}
	for _, c := range p.init {
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			sidecars.Go(func() { c.run(ctx, corev1.RestartPolicyAlways) })
		} else if !c.run(ctx, initPolicy) {
			return
		}
	}
	p.update(func() { p.initialized = true })
	for _, c := range p.containers {
		containers.Go(func() { c.run(ctx, p.Spec.RestartPolicy) })
	}
	containers.Wait()
}

// report writes what a kubelet owns of the status.
func (p *pod) report(into *corev1.Pod) {
	status := &into.Status
	status.ObservedGeneration, status.StartTime = into.Generation, &p.since
	status.HostIP, status.HostIPs = "127.0.0.1", []corev1.HostIP{{IP: "127.0.0.1"}}
	if !into.Spec.HostNetwork {
		status.PodIP, status.PodIPs = p.address, []corev1.PodIP{{IP: p.address}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = statuses(p.init), statuses(p.containers)

	all := func(holds func(corev1.ContainerStatus) bool) bool {
		return !slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !holds(c) })
	}
	switch {
	case p.ended && all(succeeded):
		status.Phase = corev1.PodSucceeded
	case p.ended:
		status.Phase = corev1.PodFailed
	case all(hasStarted):
		status.Phase = corev1.PodRunning
	}

	containersReady := all(func(c corev1.ContainerStatus) bool { return c.Ready })
	gateIsShut := slices.ContainsFunc(into.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return condition(status, gate.ConditionType).Status != corev1.ConditionTrue
	})
	setCondition(into, corev1.PodScheduled, true)
	setCondition(into, corev1.PodReadyToStartContainers, !p.ended)
	setCondition(into, corev1.PodInitialized, p.initialized)
	setCondition(into, corev1.ContainersReady, containersReady)
	setCondition(into, corev1.PodReady, containersReady && !gateIsShut)
}

func statuses(containers []*container) (all []corev1.ContainerStatus) {
	for _, c := range containers {
		all = append(all, *c.status.DeepCopy())
	}
	return all
}

func succeeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func hasStarted(c corev1.ContainerStatus) bool { return c.ContainerID != "" }

// condition adds one that is False if there is none.
func condition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		i = len(status.Conditions)
		status.Conditions = append(status.Conditions,
			corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now()})
	}
	return &status.Conditions[i]
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool) {
	c, status := condition(&pod.Status, kind), corev1.ConditionFalse
	if holds {
		status = corev1.ConditionTrue
	}
	if c.ObservedGeneration = pod.Generation; c.Status != status {
		c.Status, c.LastTransitionTime = status, now()
	}
}

// now is as exact as the API server stores it, so that a status compares equal to its stored copy.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
