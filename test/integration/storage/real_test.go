//go:build system

package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// These are behind make test-storage.

func startProgram(t *testing.T, program string, args ...string) *cluster.Process {
	t.Helper()
	process := harness.Try(env.StartProcess(program, args...)).Must(t)
	t.Cleanup(func() {
		if process.Kill(); t.Failed() {
			t.Logf("The end of the log of %s:\n%s", filepath.Base(program), process.Tail(20))
		}
	})
	return process
}

func startScheduler(t *testing.T) {
	t.Helper()
	startProgram(
		t,
		filepath.Join(env.Programs, "kube-scheduler"),
		"--kubeconfig="+env.Kubeconfig,
		"--secure-port=0",
		noElection,
	)
}

// schedulable takes off the taint that the node lifecycle controller would.
func (w world) schedulable(nodes ...string) world {
	for _, node := range nodes {
		w.patch("Node/$NS-"+node, "spec: {taints: []}")
	}
	return w
}

func TestWithTheSchedulerAStatefulSetKeepsItsLocalVolumes(t *testing.T) {
	const places = "{.metadata.name} {.spec.nodeName} {.spec.containers[0].image} {.status.phase}"
	w := newRig(t).newWorld(t, "a", "b", "c").schedulable("a", "b", "c")
	startScheduler(t)
	d := startReeve(t, "running", noElection, controllers+",statefulset")
	w.create("StorageClass/$NS", "{provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}")
	w.create(
		"StatefulSet/db",
		`spec: {replicas: 3, selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: data}, `+objects.Claim(
			"$NS",
			"1Gi",
			"",
		)+`}],
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: v1}]}}}`,
	)
	w.AwaitEvent("PersistentVolumeClaim/data-db-0", normal, "WaitForPodScheduled", "db-0")
	for _, node := range []string{"a", "b", "c"} {
		w.create(
			"PersistentVolume/$NS-"+node,
			objects.Volume("$NS", "1Gi", "local: {path: /data}, nodeAffinity: {required: {nodeSelectorTerms: "+
				"[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [$NS-"+node+"]}]}]}}"),
		)
	}
	w.await("StatefulSet/db", "{.status.readyReplicas}", "3")
	// A volume has the name of its Node.
	homes := harness.Try(w.ReadAll(t.Context(), "PersistentVolumeClaim", "{.spec.volumeName}")).Must(t)
	awaitImage := func(image string, pods ...int) {
		for _, i := range pods {
			w.await(fmt.Sprint("Pod/db-", i), places, fmt.Sprintf("db-%d %s %s Running", i, homes[i], image))
		}
	}
	roll := func(image string, partition int) {
		w.patch(
			"StatefulSet/db",
			fmt.Sprintf(
				"spec: {updateStrategy: {rollingUpdate: {partition: %d}}, template: {spec: {containers: [{name: app, image: %s}]}}}",
				partition,
				image,
			),
		)
	}
	awaitImage("v1", 0, 1, 2)

	roll("v2", 2)
	awaitImage("v2", 2)
	d.Stop(t)
	stock := w.startStock(t, "--controllers=statefulset")
	roll("v2", 1)
	awaitImage("v2", 1)
	stock.Kill()
	startReeve(t, "running", noElection, controllers+",statefulset")
	roll("v2", 0)
	awaitImage("v2", 0, 1, 2)
}

// sidecar returns the path of a program that hack/csi pins, which Go builds on first use.
func sidecar(t *testing.T, name string) string {
	t.Helper()
	build := exec.CommandContext(
		t.Context(),
		"go",
		"-C",
		filepath.Join(harness.Try(cluster.Root()).Must(t), "hack", "csi"),
		"tool",
		"-n",
		name,
	)
	// They share no library's version with the daemon, so its flags would only make the build slower.
	build.Env, build.Stderr = append(
		os.Environ(),
		"CGO_ENABLED=0",
		"GOFLAGS=-buildvcs=false -trimpath -gcflags=all=-dwarf=false",
	), os.Stderr
	return strings.TrimSpace(string(harness.Try(build.Output()).Must(t)))
}

func TestWithTheRealProvisionerAndResizer(t *testing.T) {
	const driverName, size = "real.test", "{.status.capacity.storage}"
	w := newRig(t).newWorld(t, "a").schedulable("a")
	socket := filepath.Join(env.Dir, "csi.sock")
	driver := startProgram(t, sidecar(t, "driver"), socket)
	for _, name := range []string{"csi-provisioner", "csi-resizer"} {
		startProgram(t, sidecar(t, name), "--csi-address="+socket, "--kubeconfig="+env.Kubeconfig)
	}
	startScheduler(t)
	startReeve(t, "running", noElection)
	w.create("CSIDriver/"+driverName, "spec: {attachRequired: false}")
	w.create("CSINode/$NS-a", "spec: {drivers: [{name: "+driverName+", nodeID: a}]}")
	w.create("StorageClass/$NS", "{provisioner: "+driverName+", allowVolumeExpansion: true}")
	w.create("StorageClass/$NS-late", "{provisioner: "+driverName+", volumeBindingMode: WaitForFirstConsumer}")

	w.create("PersistentVolumeClaim/late", objects.Claim("$NS-late", "1Gi", ""))
	w.AwaitEvent("PersistentVolumeClaim/late", normal, "WaitForFirstConsumer", "")
	w.create(claimData, objects.Claim("$NS", "1Gi", ""))
	w.await(claimData, size, "1Gi")
	w.patch(claimData, "spec: {resources: {requests: {storage: 2Gi}}}")
	w.await(claimData, size, "2Gi")
	w.want("PersistentVolumeClaim/late", phase, "Pending")
	w.create(
		"Pod/app",
		"spec: {nodeSelector: {world: $NS}, containers: [{name: app, image: app}], "+objects.Mounting("late")+"}",
	)
	w.await("Pod/app", phase, "Running")

	deleted, kept := w.Read(claimData, "{.spec.volumeName}"), w.Read("PersistentVolumeClaim/late", "{.spec.volumeName}")
	w.remove("PersistentVolumeClaim/late")
	w.remove(claimData)
	w.await("PersistentVolume/"+deleted, "", harness.Absent)
	if log := driver.Log(); !strings.Contains(log, "deleted "+deleted) || strings.Contains(log, "deleted "+kept) {
		t.Errorf("The driver should have deleted %s, and not %s:\n%s", deleted, kept, log)
	}
	w.remove("Pod/app")
	w.await("PersistentVolume/"+kept, "", harness.Absent)
}

func TestWithNodeRepairFencingFreesAVolume(t *testing.T) {
	w, cloud := newRig(t).newWorld(t, "spare"), fakeaws.Start()
	t.Cleanup(cloud.Close)
	harness.InstallCRDs(t, env.Cluster, harness.Try(env.ReeveCRDs()).Must(t))
	machines := cloud.AddGroup(fakeaws.Group{Name: w.Name, Desired: 5, Slow: true, Boot: func(instance string) {
		if err := objects.RegisterMachine(
			t.Context(),
			env.Client,
			instance,
			"aws:///us-east-1a/"+instance,
			w.Name,
		); err != nil {
			t.Error(err)
		}
	}})
	env.StartWith(t, fakeaws.Variables(cloud.URL()), noElection, "--use-service-account-credentials",
		controllers+",node-repair-controller,taint-eviction-controller,podgc").AwaitAll(t, "running", "")
	dead := machines[0]
	w.patch("Node/"+dead, "{metadata: {annotations: {"+fakestorage.ManagedAnnotation+": 'true'}}, spec: {taints: []}}")
	w.addPair("data", csi("data"))
	w.create(
		"Pod/old",
		"{metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: db, uid: db, controller: true}]}, "+
			"spec: {nodeName: "+dead+", containers: [{name: app, image: app}], "+objects.Mounting("data")+"}}",
	)
	w.await("Pod/old", phase, "Running")

	// The kubelet is silent, and the machine may still write.
	w.Cause(fakestorage.FrozenKubelet, dead)
	w.addPod("new", "spare", "data")
	w.create(
		"NodeRepairPolicy/$NS",
		"spec: {healthyFor: 0s, startupGrace: 0s, strategy: TerminateFirst, drain: {unreachableTimeout: 1s}, "+
			"provider: {aws: {groups: [$NS]}}, nodeSelector: {matchLabels: {pool: $NS}}}",
	)
	harness.Must(
		t,
		objects.SetNodeCondition(
			t.Context(),
			env.Client,
			dead,
			corev1.NodeReady,
			corev1.ConditionUnknown,
			time.Now().Add(-time.Hour),
		),
	)
	harness.Eventually(t, func(ctx context.Context) error {
		reasons, err := w.ReadAll(ctx, "NodeRepair", "{.status.reason}")
		return errors.Join(err, pending(strings.Join(reasons, " ") != "MachineEnding", "the repairs are at %q", reasons))
	})
	w.want("Node/"+dead, listed, dataDisk)

	w.Cause(fakestorage.PoweredOff, dead)
	cloud.Finish(dead)
	w.await("Pod/new", phase, "Running")
	w.await("Node/"+dead, "", harness.Absent)
}
