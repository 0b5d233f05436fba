package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// impatientPolicy has waits that suit a demo.
const impatientPolicy = `apiVersion: reeve.dev/v1alpha1
kind: NodeRepairPolicy
metadata: {name: workers}
spec:
  nodeSelector: {matchLabels: {pool: workers}}
  provider: {aws: {groups: [workers]}}
  unhealthyConditions: [{type: KernelDeadlock, status: "True", for: 1s}]
  healthyFor: 1s
  startupGrace: 0s
`

func (t *tour) nodeRepair(ctx context.Context) {
	t.say("A deadlocked Node is replaced. The cloud is SIMULATED, on loopback: no real machine is involved.")
	var machines []string
	t.step("(the simulated cloud launches a group of three)", func() (string, error) {
		machines = t.cloud.AddGroup(fakeaws.Group{Name: "workers", Desired: 3, Boot: func(id string) {
			// A Node that fails to appear fails a later step.
			_ = objects.RegisterMachine(ctx, t.cluster.Client, id, "aws:///us-east-1a/"+id, "workers")
		}})
		return strings.Join(machines, " "), nil
	})
	t.step("kubectl apply -f -", func() (string, error) {
		applied, err := t.cluster.Kubectl(ctx, impatientPolicy, "apply", "-f", "-")
		return impatientPolicy + applied, err
	})
	t.step("(node-problem-detector reports a deadlock)", func() (string, error) {
		return "", objects.SetNodeCondition(ctx, t.cluster.Client, machines[0], "KernelDeadlock", corev1.ConditionTrue, time.Now())
	})
	t.await(ctx, "get noderepairs -o jsonpath={.items[*].status.phase}", "Succeeded")
	t.kubectl(ctx, "get noderepairs")
	t.step("(its timeline)", func() (string, error) {
		return t.cluster.Kubectl(ctx, "", "get", "noderepairs", "-o", `jsonpath={range .items[0].status.timeline[*]}{.time}  {.phase}: {.message}{"\n"}{end}`)
	})
	t.step("(the simulated cloud)", func() (string, error) {
		return fmt.Sprintf("%s is %s, and the group is %s", machines[0], t.cloud.State(machines[0]), t.cloud.Members("workers")), nil
	})
}
