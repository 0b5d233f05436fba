package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// missingImage is the one that the simulated nodes cannot pull.
const missingImage = "shop:typo"

// shop has room for one pod to be away.
const shop = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "shop:1"}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: web}}
`

func (t *tour) why(ctx context.Context) {
	const health = "-n shop get pdb web -o jsonpath={.status.currentHealthy},{.status.disruptionsAllowed}"

	t.say("An update with a mistyped image holds up a drain, and kubectl reeve says why.")
	t.kubectl(ctx, "create namespace shop")
	t.step("kubectl apply -f -  # a StatefulSet of 3, and a budget that needs 2", func() (string, error) { return t.cluster.Kubectl(ctx, shop, "apply", "-f", "-") })
	t.await(ctx, health, "3,1")
	t.kubectl(ctx, "-n shop set image statefulset/web web="+missingImage)
	t.await(ctx, "-n shop get pods -o jsonpath={.items[?(@.status.phase=='Pending')].spec.containers[0].image}", missingImage)
	t.step("(the simulated kubelet reports that it cannot pull it)", func() (string, error) {
		return t.cluster.Kubectl(ctx, "", "-n", "shop", "patch", "pod", "web-2", "--subresource=status", "-p",
			`{"status":{"containerStatuses":[{"name":"web","state":{"waiting":{"reason":"ImagePullBackOff"}}}]}}`)
	})
	t.await(ctx, health, "2,0")
	if t.err != nil {
		return
	}
	pod, err := t.cluster.Client.CoreV1().Pods("shop").Get(ctx, "web-0", metav1.GetOptions{})
	if t.err = err; err == nil {
		t.plugin(ctx, "why node/"+pod.Spec.NodeName, "ImagePullBackOff")
	}
	t.kubectl(ctx, "delete namespace shop --wait=false")
}

// plugin runs kubectl reeve, which must print want. Bad news is an answer too.
func (t *tour) plugin(ctx context.Context, command, want string) {
	t.step("kubectl reeve "+command, func() (string, error) {
		args := append(strings.Fields(command), "--kubeconfig="+t.cluster.Kubeconfig)
		out, err := exec.CommandContext(ctx, filepath.Join(t.cluster.Dir, "kubectl-reeve"), args...).CombinedOutput()
		if !strings.Contains(string(out), want) {
			return string(out), errors.Join(fmt.Errorf("it should have said %q", want), err)
		}
		return string(out), nil
	})
}
