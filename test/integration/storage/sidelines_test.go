package storage

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// sideline is the part of a history that is about more than plain claims. Each seed has one kind, so that any three
// seeds in a row have all, and takes a step of it under each fault.
type sideline interface {
	begin()
	step()
}

// recycling passes one Recycle volume from claim to claim.
type recycling struct {
	*player
	tenants int
}

func (r *recycling) begin() {
	r.tryCreate("PersistentVolume/$NS-share",
		objects.Volume("$NS-share", "1Gi", fakestorage.Share("$NS")+", persistentVolumeReclaimPolicy: Recycle"))
	r.step()
}

func (r *recycling) step() {
	r.tryDelete("PersistentVolumeClaim", fmt.Sprint("tenant", r.tenants), metav1.DeleteOptions{})
	r.tenants++
	r.tryCreate(fmt.Sprint("PersistentVolumeClaim/tenant", r.tenants), objects.Claim("$NS-share", "1Gi", ""))
}

// stallScrub leaves a recycler at work until the round ends, if the history has a volume for one.
func (p *player) stallScrub() {
	if _, recycles := p.sideline.(*recycling); recycles {
		p.mends = append(p.mends, p.Cause(fakestorage.SlowRecycler, p.Name))
		p.sideline.step()
		p.await("Pod/default/"+fakestorage.RecyclerPrefix+"$NS-share", phase, "Pending")
	}
}

// classChanges deletes attributes classes under a claim and a volume that come, go and change their class.
type classChanges struct{ *player }

func (c *classChanges) begin() {
	c.addClasses()
	c.addTunedVolume()
	c.addTunedClaim()
}

func (c *classChanges) addClasses() {
	for _, class := range []string{"$NS-gold", "$NS-silver"} {
		c.tryCreate("VolumeAttributesClass/"+class, "{driverName: "+fakestorage.Driver+", parameters: {iops: '1'}}")
	}
}

func (c *classChanges) addTunedVolume() {
	c.tryCreate("PersistentVolume/$NS-tuned", objects.Volume("$NS-tuned", "1Gi",
		csi("tuned")+", persistentVolumeReclaimPolicy: Delete, volumeAttributesClassName: $NS-gold"))
}

func (c *classChanges) addTunedClaim() {
	c.tryCreate("PersistentVolumeClaim/tuned", objects.Claim("$NS-tuned", "1Gi", "volumeAttributesClassName: $NS-gold"))
}

func (c *classChanges) step() {
	c.addClasses()
	switch c.random.IntN(4) {
	case 0:
		c.tryDelete("PersistentVolumeClaim", "tuned", metav1.DeleteOptions{})
	case 1:
		c.addTunedVolume()
	default:
		c.addTunedVolume()
		c.addTunedClaim()
		c.modify(c.pick("$NS-gold", "$NS-silver"))
	}
	for _, class := range []string{"$NS-gold", "$NS-silver"} {
		c.tryDelete("VolumeAttributesClass", class, metav1.DeleteOptions{})
	}
}

// modify stops where a resizer has changed the volume, so that only the claim's status names the class that it had.
func (c *classChanges) modify(class string) {
	patch := `{"spec":{"volumeAttributesClassName":"` + class + `"}}`
	if claim := c.tryPatch("PersistentVolumeClaim", "tuned", patch); claim != nil {
		if phase, _, _ := unstructured.NestedString(claim.Object, "status", "phase"); phase == "Bound" {
			c.tryPatch("PersistentVolume", "$NS-tuned", patch)
		}
	}
}

// jobs has pods with an ephemeral volume and a device. Each step makes one, allocates the device of the one before, and
// ends the one before that. Deleting their claims stands for the garbage collector, or for a user who is too early.
type jobs struct {
	*player
	made     int
	finished []string
}

func job(n int) string { return fmt.Sprint("job", n) }

func (j *jobs) begin() {
	j.tryCreate("ResourceClaimTemplate/gpu", "spec: {"+objects.DeviceRequest+"}")
	j.step()
}

func (j *jobs) step() {
	j.made++
	j.tryCreate(
		"Pod/"+job(j.made),
		podOn(j.pick("a", "b"), "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], "+
			"volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {"+objects.Claim("$NS-dynamic", "1Gi", "")+"}}}]"),
	)
	j.allocate(job(j.made-1), j.random.IntN(2) == 0)
	j.tryDelete("PersistentVolumeClaim", job(j.made-1)+"-tmp", metav1.DeleteOptions{})

	switch last := job(j.made - 2); j.random.IntN(3) {
	case 0:
		j.finish(last)
		j.finished = append(j.finished, last)
	case 1:
		j.tryDelete("Pod", last, metav1.DeleteOptions{})
	default:
		j.tryDelete("Pod", last, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	}
}

// allocate does what the scheduler does, but may leave the reservation to the controller.
func (j *jobs) allocate(pod string, reserve bool) {
	claim, uid := j.Read("Pod/"+pod, "{.status.resourceClaimStatuses[*].resourceClaimName}"), ""
	if claim == "" || claim == harness.Absent {
		return
	} else if reserve {
		uid = j.uid("Pod/" + pod)
	}
	j.note("allocate %s, reserved: %t", claim, reserve)
	j.patch("ResourceClaim/"+claim, "metadata: {finalizers: [resource.kubernetes.io/delete-protection]}")
	j.patch("ResourceClaim/"+claim, objects.Allocation("$NS-"+pod, pod, uid), "status")
	j.afterWrite()
}

// removeFinishedJobs is for stock's sake, which makes a finished pod's device claim again and again.
func (p *player) removeFinishedJobs() {
	if j, hasJobs := p.sideline.(*jobs); hasJobs {
		for _, pod := range j.finished {
			p.tryDelete("Pod", pod, metav1.DeleteOptions{})
		}
		j.finished = nil
	}
}
