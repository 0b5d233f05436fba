package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// snapshot is a site's objects.
type snapshot struct {
	nodes []corev1.Node
	pods  []corev1.Pod
}

func (s site) snapshot(ctx context.Context) (snapshot, error) {
	nodes, nodesErr := s.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: ownerLabel + "=" + s.Namespace})
	pods, podsErr := s.Client.CoreV1().Pods(s.Namespace).List(ctx, metav1.ListOptions{})
	if err := errors.Join(nodesErr, podsErr); err != nil {
		return snapshot{}, err
	}
	return snapshot{nodes.Items, pods.Items}, nil
}

// state has the facts of each object, such as "Node/a", without times, messages or order.
type state map[string][]string

func (s snapshot) state() state {
	facts := state{}
	for _, node := range s.nodes {
		facts["Node/"+strings.TrimPrefix(node.Name, node.Labels[ownerLabel]+"-")] = nodeFacts(&node)
	}
	for _, pod := range s.pods {
		facts["Pod/"+pod.Name] = podFacts(&pod)
	}
	return facts
}

func nodeFacts(node *corev1.Node) []string {
	facts := []string{"podCIDR=" + node.Spec.PodCIDR, "podCIDRs=" + strings.Join(node.Spec.PodCIDRs, ",")}
	for _, c := range node.Status.Conditions {
		facts = append(facts, fmt.Sprintf("%s=%s", c.Type, c.Status), fmt.Sprintf("%s because %s", c.Type, c.Reason))
	}
	for _, taint := range node.Spec.Taints {
		facts = append(facts, strings.TrimPrefix(taint.ToString(), "node.kubernetes.io/"))
		if taint.Effect == corev1.TaintEffectNoExecute && taint.TimeAdded != nil {
			facts = append(facts, taint.Key+" is dated")
		}
	}
	for key, value := range node.Labels {
		facts = append(facts, key+"="+value)
	}
	slices.Sort(facts)
	return facts
}

func podFacts(pod *corev1.Pod) []string {
	facts := []string{string(pod.Status.Phase), fmt.Sprint("observed generation ", pod.Status.ObservedGeneration)}
	if pod.DeletionTimestamp != nil {
		facts = append(facts, "terminating", fmt.Sprint("grace ", *pod.DeletionGracePeriodSeconds))
	}
	for _, c := range pod.Status.Conditions {
		facts = append(facts, fmt.Sprintf("%s=%s", c.Type, c.Status), fmt.Sprintf("%s because %s, at generation %d", c.Type, c.Reason, c.ObservedGeneration))
	}
	slices.Sort(facts)
	return facts
}

// check takes facts that an object must have or, after "not ", must lack.
func (s site) check(ctx context.Context, object string, facts []string) error {
	now, err := s.snapshot(ctx)
	if err != nil {
		return err
	}
	have, found := now.state()[object]
	for _, fact := range facts {
		if bare, negated := strings.CutPrefix(fact, "not "); !found || slices.Contains(have, bare) == negated {
			return fmt.Errorf("%s: want %q, have %q", object, fact, have)
		}
	}
	return nil
}

func (s site) await(t *testing.T, object string, facts ...string) {
	t.Helper()
	harness.Eventually(t, func(ctx context.Context) error { return s.check(ctx, object, facts) })
}

func (s site) want(t *testing.T, object string, facts ...string) {
	t.Helper()
	harness.Must(t, s.check(t.Context(), object, facts))
}

// addEvents adds the kinds of event that each of the site's objects has had.
func (s site) addEvents(ctx context.Context, facts state) error {
	events, err := s.Client.CoreV1().Events(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, event := range events.Items {
		about := event.InvolvedObject
		if name, ours := strings.CutPrefix(about.Name, s.node("")); ours || about.Namespace == s.Namespace {
			key := fmt.Sprintf("events of %s/%s", about.Kind, name)
			facts[key] = slices.Compact(slices.Sorted(slices.Values(append(facts[key], event.Type+" "+event.Reason+" from "+event.Source.Component))))
		}
	}
	return nil
}
