package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func (t *tour) budgets(ctx context.Context) {
	const healthyAndAllowed = "get pdb web -o jsonpath={.status.currentHealthy},{.status.disruptionsAllowed}"

	t.say("Three replicas get a budget that lets one be away.")
	t.kubectl(ctx, "apply -f docs/examples/budget.yaml")
	t.await(ctx, healthyAndAllowed, "3,1")
	t.kubectl(ctx, "get pdb web")

	t.say("With the nodes cordoned, so that no replacement can start, one eviction is granted.")
	t.kubectl(ctx, "cordon "+strings.Join(nodes, " "))
	t.evict(ctx, granted)
	t.await(ctx, healthyAndAllowed, "2,0")
	t.kubectl(ctx, "get pdb web")

	t.say("The next is refused.")
	t.evict(ctx, refused)

	t.say("Once the replacement is ready, it is granted.")
	t.kubectl(ctx, "uncordon "+strings.Join(nodes, " "))
	t.await(ctx, healthyAndAllowed, "3,1")
	t.kubectl(ctx, "get pdb web")
	t.evict(ctx, granted)
}

type outcome string

const (
	granted outcome = "granted"
	refused outcome = "refused"
)

// evict asks the Eviction API, as kubectl drain does, for a running pod of the example.
func (t *tour) evict(ctx context.Context, want outcome) {
	t.step("POST /api/v1/namespaces/default/pods/<a running pod>/eviction", func() (string, error) {
		pods, err := t.cluster.Client.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{LabelSelector: "app=web", FieldSelector: "status.phase=Running"})
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil })
		if i < 0 {
			return "", errors.New("no pod is running")
		}
		pod := &pods.Items[i]
		have, result := granted, fmt.Sprintf("%s: %s", pod.Name, granted)
		if err := objects.Evict(ctx, t.cluster.Client, pod); apierrors.IsTooManyRequests(err) {
			have, result = refused, fmt.Sprintf("%s: %s: %v", pod.Name, refused, err)
		} else if err != nil {
			return "", err
		}
		if have != want {
			return result, fmt.Errorf("it should have been %s", want)
		}
		return result, nil
	})
}
