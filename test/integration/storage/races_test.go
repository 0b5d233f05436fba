package storage

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// race is a history that a seed would seldom find: one cache stands still at just the wrong moment.
// hack/test-without-defences.sh shows that these fail without the code that they are aimed at.
type race struct {
	name string
	// refused is part of the paths whose writes fail until the change has been made.
	refused string
	// prepare runs while all caches are current, change while one stands still, and check when it has caught up.
	prepare, change, check func(world)
}

const (
	claimData = "PersistentVolumeClaim/data"
	byHandNow = "metadata: {annotations: {" + byHand + ": now}}"
)

func addFree(w world, name, size string) {
	w.create(
		"PersistentVolume/$NS-"+name,
		objects.Volume("$NS", size, csi(name)+", persistentVolumeReclaimPolicy: Delete"),
	)
}

func claimRef(w world, claim string) string {
	return "claimRef: {namespace: $NS, name: " + claim + ", uid: '" + w.uid("PersistentVolumeClaim/"+claim) + "'}"
}

// races are keyed by the resource whose cache stands still.
var races = map[string][]race{
	"persistentvolumeclaims": {{
		name: "a volume is provisioned for a claim that is too new to be cached",
		change: func(w world) {
			w.create(claimData, objects.Claim("$NS", "1Gi", ""))
			w.create(
				"PersistentVolume/$NS-a",
				objects.Volume("$NS", "1Gi", csi("a")+", persistentVolumeReclaimPolicy: Delete, "+claimRef(w, "data")),
			)
		},
		check: func(w world) { w.await(claimData, phase, "Bound") },
	}, {
		name:    "a volume comes for a claim that has gone",
		prepare: func(w world) { w.create(claimData, objects.Claim("$NS", "1Gi", "")) },
		change: func(w world) {
			w.remove(claimData)
			w.patch(claimData, "metadata: {finalizers: []}")
			addFree(w, "a", "1Gi")
		},
		check: func(w world) { w.want("PersistentVolume/$NS-a", phase+" {.spec.claimRef}", "Available ") },
	}, {
		name:    "a class is deleted just after it got a claim",
		prepare: func(w world) { w.create("VolumeAttributesClass/$NS", "{driverName: d, parameters: {iops: '1'}}") },
		change: func(w world) {
			w.create(claimData, objects.Claim("$NS", "1Gi", "volumeAttributesClassName: $NS"))
			w.remove("VolumeAttributesClass/$NS")
		},
		check: func(w world) { w.want("VolumeAttributesClass/$NS", "{.driverName}", "d") },
	}},

	"persistentvolumes": {{
		name: "the scheduler takes a free volume first",
		prepare: func(w world) {
			addFree(w, "a", "1Gi")
			w.create("PersistentVolumeClaim/first", objects.Claim("$NS", "1Gi", "selector: {matchLabels: {not: yet}}"))
			w.await("PersistentVolume/$NS-a", phase, "Available")
		},
		change: func(w world) {
			w.patch("PersistentVolume/$NS-a", "spec: {"+claimRef(w, "first")+"}")
			w.create(claimData, objects.Claim("$NS", "1Gi", ""))
		},
		check: func(w world) { w.await("PersistentVolumeClaim/first", phase, "Bound") },
	}, {
		name:    "a reservation is taken back half-way",
		refused: "/$NS/persistentvolumeclaims/",
		prepare: func(w world) {
			addFree(w, "a", "1Gi")
			w.create(claimData, objects.Claim("$NS", "1Gi", ""))
			w.await("PersistentVolume/$NS-a", phase, "Bound")
		},
		change: func(w world) {
			w.patch("PersistentVolume/$NS-a", "{"+byHandNow+", spec: {claimRef: {name: other, uid: null}}}")
		},
		check: func(w world) { w.want(claimData, "{.spec.volumeName}", "") },
	}, {
		name: "a volume is rescued just before its scrub",
		prepare: func(w world) {
			w.create("Pod/unscheduled", "spec: {containers: [{name: app, image: app}], "+objects.Mounting("data")+"}")
			w.addPair("data", objects.NFS+", persistentVolumeReclaimPolicy: Recycle")
			w.remove(claimData)
			w.AwaitEvent(w.expand("PersistentVolume/$NS-data"), normal, "VolumeFailedRecycle", "unscheduled")
		},
		change: func(w world) {
			w.create("PersistentVolumeClaim/heir", objects.Claim("$NS-dynamic", "1Gi", "volumeName: $NS-data"))
			w.patch("PersistentVolume/$NS-data", "{"+byHandNow+", spec: {"+claimRef(w, "heir")+"}}")
			w.remove("Pod/unscheduled")
		},
		check: func(w world) { w.await("PersistentVolumeClaim/heir", phase, "Bound") },
	}, {
		name: "a bound pair is restored from a backup",
		change: func(w world) {
			addFree(w, "a", "1Gi")
			w.create(
				claimData,
				"{metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, "+objects.Claim(
					"$NS",
					"1Gi",
					"volumeName: $NS-a",
				)+"}",
			)
		},
		check: func(w world) { w.await(claimData, phase, "Bound") },
	}},

	"storageclasses": {{
		name:    "a class that waits for its consumer comes with its claim",
		prepare: func(w world) { addFree(w, "a", "1Gi") },
		change: func(w world) {
			w.create("StorageClass/$NS", "{provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}")
			w.create(claimData, objects.Claim("$NS", "1Gi", ""))
		},
		check: func(w world) { w.AwaitEvent(claimData, "Normal", "WaitForFirstConsumer", "") },
	}},

	"volumeattachments": {{
		name:    "somebody detaches a volume before it is listed",
		refused: "/nodes/$NS-a/",
		prepare: func(w world) {
			w.addPair("data", csi("data"))
			w.addPod("app", "a", "data")
			w.await(w.attachment("data", "a"), "{.status.attached}", "true")
		},
		change: func(w world) {
			w.patch(w.attachment("data", "a"), byHandNow)
			w.remove(w.attachment("data", "a"))
		},
		check: func(w world) { w.await("Pod/app", phase, "Running") },
	}, {
		name:    "two Nodes want an exclusive volume",
		prepare: func(w world) { w.addPair("data", csi("data")) },
		change: func(w world) {
			w.addPod("first", "a", "data")
			w.addPod("second", "b", "data")
		},
		check: func(w world) { w.settle() },
	}},

	"nodes": {{
		name: "the kubelet mounts a volume as its pod goes",
		prepare: func(w world) {
			w.cause(fakestorage.FrozenKubelet, "a")
			w.addPair("data", csi("data"))
			w.addPod("app", "a", "data")
			w.await("Node/$NS-a", listed, dataDisk)
		},
		change: func(w world) {
			w.patch("Node/$NS-a", "status: {volumesInUse: ['"+dataDisk+"']}", "status")
			w.forceOut("app")
		},
		check: func(w world) { w.want("Node/$NS-a", listed, dataDisk) },
	}},

	"pods": {{
		name: "a Node is fenced just after it got a pod",
		prepare: func(w world) {
			w.addPair("data", csi("data"))
			w.runPod("old", "a", "data")
			w.cause(fakestorage.FrozenKubelet, "a")
			w.forceOut("old")
		},
		change: func(w world) {
			w.addPod("new", "a", "data")
			w.patch("Node/$NS-a", outOfService)
		},
		check: func(w world) { w.want("Node/$NS-a", listed, dataDisk) },
	}, {
		name:    "a claim is deleted just after it got a pod",
		prepare: func(w world) { w.addPair("data", objects.NFS) },
		change: func(w world) {
			w.addPod("app", "a", "data")
			w.remove(claimData)
		},
		check: func(w world) { w.want(claimData, phase, "Bound") },
	}, {
		name: "a device is reserved for a pod that is too new to be cached",
		change: func(w world) {
			w.create("ResourceClaim/gpu", objects.DeviceRequest)
			w.create("Pod/app", podOn("a", "resourceClaims: [{name: gpu, resourceClaimName: gpu}]"))
			w.patch("ResourceClaim/gpu", objects.Allocation("pool", "app", w.uid("Pod/app")), "status")
		},
		check: func(w world) { w.want("ResourceClaim/gpu", "{.status.reservedFor[*].name}", "app") },
	}, {
		name:    "a pod's device claim is made, and not recorded",
		refused: "/$NS/pods/app/status",
		prepare: func(w world) {
			w.create("ResourceClaimTemplate/gpu", "spec: {"+objects.DeviceRequest+"}")
			w.create("Pod/app", podOn("a", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]"))
		},
		check: func(w world) { w.await("Pod/app", "{.status.resourceClaimStatuses[*].name}", "gpu") },
	}},
}

func (r *rig) testRaces(t *testing.T) {
	d := startReeve(t, "running", noElection)
	for resource, races := range races {
		t.Run(resource, func(t *testing.T) { r.playRaces(t, d, resource, races) })
	}
}

func (r *rig) playRaces(t *testing.T, d daemon, resource string, races []race) {
	t.Helper()
	var worlds []world
	var refused []string
	for _, race := range races {
		w := r.newWorld(t, "a", "b")
		if worlds = append(worlds, w); race.refused != "" {
			refused = append(refused, w.expand(race.refused))
		}
	}
	// each has the races take one of their parts side by side.
	each := func(part func(race) func(world)) {
		var running sync.WaitGroup
		for i, race := range races {
			if part(race) != nil {
				running.Go(func() { t.Run(race.name, func(t *testing.T) { part(race)(worlds[i].in(t)) }) })
			}
		}
		running.Wait()
	}
	d.refuse(refused...)
	each(func(race race) func(world) { return race.prepare })
	r.quiet(t)
	release := d.Hold(resource)
	defer release()
	each(func(race race) func(world) { return race.change })
	if r.quiet(t); len(refused) > 0 {
		d.refuse()
		// Not a retry, which may be seconds away, but an event brings the keys back.
		for _, w := range worlds {
			w.nudge()
		}
		r.quiet(t)
	}
	release()
	each(func(race race) func(world) { return race.check })
}

// refuse fails the writes whose path holds one of some parts, and no others.
func (d daemon) refuse(parts ...string) {
	d.Intercept(func(write *http.Request) cluster.Fate {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(write.URL.Path, part) }) {
			return cluster.Refuse
		}
		return cluster.Pass
	})
}

// nudge changes nothing that matters about the world's claims.
func (w world) nudge() {
	w.T.Helper()
	for _, name := range harness.Try(w.ReadAll(w.T.Context(), "PersistentVolumeClaim", "{.metadata.name}")).Must(w.T) {
		w.patch("PersistentVolumeClaim/"+name, "metadata: {labels: {nudged: 'yes'}}")
	}
}
