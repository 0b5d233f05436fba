//go:build system

package machine

import (
	"testing"

	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

// The image has only a program that waits, so the Job takes its shell from the machine.
const workloads = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: "localhost/pause:local"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: batch}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 0
  template:
    spec:
      hostNetwork: true
      restartPolicy: Never
      tolerations: [{operator: Exists}]
      volumes: [{name: programs, hostPath: {path: /usr/bin}}, {name: libraries, hostPath: {path: /usr/lib}}]
      containers:
        - name: work
          image: localhost/pause:local
          command: [/usr/bin/dash, -c, "exit $$((JOB_COMPLETION_INDEX % 2))"]
          volumeMounts:
            - {name: programs, mountPath: /usr/bin, readOnly: true}
            - {name: libraries, mountPath: /usr/lib, readOnly: true}`

func TestWorkloadsOnARealKubelet(t *testing.T) {
	t.Parallel()
	m := boot(t)
	m.run(`sed -i 's/--controllers=.*/&,-job,-daemonset/' /etc/kubernetes/manifests/kube-controller-manager.yaml
		sed 's/--controllers=.*/--controllers=job,daemonset/' build/manifests/static-pod/reeve-controller-manager.yaml >reeve-controller-manager.yaml
		kubectl apply -k build/manifests/rbac/single-identity
		kubectl apply -k build/manifests/rbac/builtin/single-identity`)
	m.follow(manual.Read(t, root, "switching.md"), "Install the static pod")
	m.awaitState("job-controller", "running")
	m.awaitState("daemonset-controller", "running")

	m.write("/tmp/workloads.yaml", workloads)
	m.run("kubectl apply -f /tmp/workloads.yaml")
	m.await(`kubectl get job batch -o jsonpath='{.status.completedIndexes} {.status.failedIndexes} {.status.conditions[*].type}'`,
		"0,2 1 FailureTarget Failed")
	m.want(`kubectl get pods -l job-name=batch -o jsonpath='{.items[*].metadata.finalizers}'`, "")

	const generations = `kubectl get pods -l app=agent -o jsonpath='{.items[*].metadata.labels.pod-template-generation} {.items[*].status.phase}'`
	m.await(generations, "1 Running")
	m.run("kubectl rollout restart daemonset agent; kubectl rollout status daemonset agent")
	m.want(generations, "2 Running")
	m.want(`kubectl get job/batch daemonset/agent -o jsonpath='{.items[*].metadata.managedFields[?(@.subresource=="status")].manager}'`,
		"reeve-controller-manager reeve-controller-manager")
}
