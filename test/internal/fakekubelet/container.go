package fakekubelet

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// restartDelay does not grow, as a real kubelet's would.
const restartDelay = time.Second

type container struct {
	corev1.Container
	pod  *pod
	disk *disk

	status corev1.ContainerStatus
	// shell is that of the latest run.
	shell *shell
}

func newContainer(p *pod, spec corev1.Container, d *disk) *container {
	waiting := &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	if !pulls(spec.Image) {
		waiting.Reason = "ErrImagePull"
	}
	return &container{Container: spec, pod: p, disk: d, status: corev1.ContainerStatus{
		Name: spec.Name, Image: spec.Image, State: corev1.ContainerState{Waiting: waiting},
	}}
}

// pulls stands for a machine with no default registry.
func pulls(image string) bool { return strings.Contains(image, "/") }

// run restarts the container as the policy says, and reports whether it succeeded in the end.
func (c *container) run(ctx context.Context, policy corev1.RestartPolicy) bool {
	if !pulls(c.Image) {
		<-ctx.Done()
	}
	for restarts := int32(0); ctx.Err() == nil; restarts++ {
		code := c.runOnce(ctx, restarts)
		if ctx.Err() != nil || policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && code == 0 {
			return code == 0
		}
		pause(ctx, restartDelay)
	}
	return false
}

func (c *container) runOnce(ctx context.Context, restarts int32) (code int) {
	id, started := fmt.Sprintf("simulated://%s/%s/%d", c.pod.UID, c.Name, restarts), now()
	sh := c.newShell(id)
	c.pod.update(func() {
		c.shell = sh
		if restarts > 0 {
			c.status.LastTerminationState = c.status.State
		}
		c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
		c.status.ContainerID, c.status.ImageID, c.status.RestartCount = id, c.Image, restarts
		c.status.Started, c.status.Ready = new(true), c.ReadinessProbe == nil
	})

	ctx, kill := context.WithCancel(ctx)
	var probes sync.WaitGroup
	probes.Go(func() {
		watch(ctx, sh, c.ReadinessProbe, func(passes bool) { c.pod.update(func() { c.status.Ready = passes }) })
	})
	probes.Go(func() {
		watch(ctx, sh, c.LivenessProbe, func(passes bool) {
			if !passes {
				kill()
			}
		})
	})
	if command := commandOf(c.Container); len(command) > 0 && knows(command[0]) {
		log := sh.files.open(logFile)
		code = sh.run(ctx, command, streams{out: log, err: log})
	} else if slices.Contains(command, "mounttest") {
		code = 1 // it would report on real mounts, and end
	} else {
		<-ctx.Done() // a server, which ends cleanly when it is told to
	}
	kill()
	probes.Wait()

	ended := &corev1.ContainerStateTerminated{
		ExitCode: int32(code), Reason: "Completed", StartedAt: started, FinishedAt: now(), ContainerID: id,
	}
	if code != 0 {
		ended.Reason = "Error"
	}
	c.pod.update(func() {
		c.status.State, c.status.Started, c.status.Ready = corev1.ContainerState{Terminated: ended}, new(false), false
	})
	return code
}

func (c *container) newShell(id string) *shell {
	sh := &shell{files: mount(c.disk, id, c.pod.Pod, c.VolumeMounts), env: []string{"HOSTNAME=" + hostname(c.pod.Pod)}}
	for _, variable := range c.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			variable.Value = c.pod.field(from.FieldRef.FieldPath)
		}
		sh.env = append(sh.env, variable.Name+"="+variable.Value)
	}
	// An image is taken to hold the files that its probes ask for.
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil && probe.HTTPGet != nil {
			sh.files.open(probe.HTTPGet.Path)
		}
	}
	return sh
}

func hostname(pod *corev1.Pod) string {
	if pod.Spec.Hostname != "" {
		return pod.Spec.Hostname
	}
	return pod.Name
}

// field answers the downward API.
func (p *pod) field(path string) string {
	fields := map[string]string{
		"metadata.name": p.Name, "metadata.namespace": p.Namespace, "metadata.uid": string(p.UID),
		"spec.nodeName": p.Spec.NodeName, "status.podIP": p.address,
	}
	for key, value := range p.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}
	for key, value := range p.Annotations {
		fields["metadata.annotations['"+key+"']"] = value
	}
	return fields[path]
}

// watch probes until ctx ends, and tells of each result that reaches its threshold.
func watch(ctx context.Context, sh *shell, probe *corev1.Probe, tell func(passes bool)) {
	if probe == nil {
		return
	}
	thresholds := map[bool]int32{true: probe.SuccessThreshold, false: probe.FailureThreshold}
	var last bool
	var streak int32
	for wait := probe.InitialDelaySeconds; pause(ctx, time.Duration(wait)*time.Second); wait = probe.PeriodSeconds {
		passes := true
		if probe.HTTPGet != nil {
			_, passes = sh.files.read(probe.HTTPGet.Path)
		} else if probe.Exec != nil {
			passes = sh.run(ctx, probe.Exec.Command, streams{out: io.Discard, err: io.Discard}) == 0
		}
		if passes != last {
			last, streak = passes, 0
		}
		if streak++; streak == thresholds[passes] {
			tell(passes)
		}
	}
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// commandOf falls back on BusyBox's own command, a shell that ends at once if it has no input.
func commandOf(c corev1.Container) []string {
	command := slices.Concat(c.Command, c.Args)
	if len(command) == 0 && !c.Stdin && strings.HasPrefix(path.Base(c.Image), "busybox") {
		return []string{"sh", "-c", ""}
	}
	return command
}
