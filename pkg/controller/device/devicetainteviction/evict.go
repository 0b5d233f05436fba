package devicetainteviction

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
)

const (
	eventReason     = "DeviceTaintManagerEviction"
	conditionReason = "DeletionByDeviceTaintManager"
	// conditionMessage is stock's to the letter, since stock rewrites any other at a hand-back.
	conditionMessage = "Device Taint manager: deleting due to NoExecute taint"

	// longestWait keeps the queue from holding the keys of pods that are long gone.
	longestWait = time.Hour
)

// The names are stock's.
var (
	deletions = metrics.NewCounter(&metrics.CounterOpts{
		Name: "device_taint_eviction_controller_pod_deletions_total", Help: "Pods deleted because of a device's taint.",
	})
	deletionDelay = metrics.NewHistogram(&metrics.HistogramOpts{
		Name:    "device_taint_eviction_controller_pod_deletion_duration_seconds",
		Help:    "Time from the end of a device's toleration to the pod's deletion.",
		Buckets: []float64{0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 30, 60, 120, 180, 240},
	})
)

func init() {
	legacyregistry.MustRegister(deletions, deletionDelay)
}

func (c *Controller) syncPod(ctx context.Context, key cache.ObjectName) error {
	pod, _ := index.Get(c.config.Pods, key)
	causes := c.causesFor(pod)
	if last := c.setDoom(key, pod, causes); len(causes) == 0 {
		if pod != nil && last.pod == pod.UID && pod.Active() {
			c.config.Recorder.Event(podwrite.About(pod), corev1.EventTypeNormal, eventReason,
				"The pod stays: no taint of a device drives it out any more")
		}
		return nil
	}
	first := earliest(causes)
	if left := first.due.Sub(c.config.Clock.Now()); left > 0 {
		c.podQueue.AddAfter(key, min(left, longestWait))
		return nil
	}
	if err := c.confirm(ctx, first); err != nil {
		return err
	}
	if err := c.evict(ctx, pod, first); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	c.countEviction(rulesOf(causes))
	return nil
}

func (c *Controller) causesFor(pod *podcache.Pod) (causes []cause) {
	if pod == nil {
		return nil
	}
	for _, claim := range c.claimsByConsumer.Under(string(pod.UID)) {
		if !runsOn(pod, claim) {
			continue
		}
		for _, device := range resource.Pointers(devices.Allocated(claim)) {
			var rules []*resourcev1.DeviceTaintRule
			if c.rulesByPool != nil {
				rules = append(c.rulesByPool.Under(device.Pool), c.rulesByPool.Under("")...)
			}
			pool := c.slicesByPool.Under(devices.PoolOfResult(device).String())
			causes = append(causes, causesOn(device, pool, rules)...)
		}
	}
	return causes
}

func rulesOf(causes []cause) (names []string) {
	for _, cause := range causes {
		if cause.rule != nil {
			names = append(names, cause.rule.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// setDoom returns what it replaces, and has the rules of both count their pods again.
func (c *Controller) setDoom(key cache.ObjectName, pod *podcache.Pod, causes []cause) (last doom) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, rules := c.doomed[key], rulesOf(causes)
	if delete(c.doomed, key); len(causes) > 0 {
		c.doomed[key] = doom{pod: pod.UID, rules: rules}
	}
	if !slices.Equal(last.rules, rules) {
		for _, rule := range slices.Concat(last.rules, rules) {
			c.ruleQueue.AddAfter(cache.ObjectName{Name: rule}, recountDelay)
		}
	}
	return last
}

// confirm reads the taint live. The writes are conditional on the pod, but nothing ties them to the taint.
func (c *Controller) confirm(ctx context.Context, cached cause) error {
	var pool []*resourcev1.ResourceSlice
	var rules []*resourcev1.DeviceTaintRule
	if cached.rule != nil {
		rule, err := c.config.Client.ResourceV1().DeviceTaintRules().Get(ctx, cached.rule.Name, metav1.GetOptions{})
		if err == nil {
			rules = append(rules, rule)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("reading DeviceTaintRule %s: %w", cached.rule.Name, err)
		}
	} else {
		// The whole pool, since a slice of a newer generation takes the taint away too.
		selector := fields.Set{resourcev1.ResourceSliceSelectorDriver: cached.slice.Spec.Driver}
		if node := cached.slice.Spec.NodeName; node != nil {
			selector[resourcev1.ResourceSliceSelectorNodeName] = *node
		}
		list, err := c.config.Client.ResourceV1().ResourceSlices().
			List(ctx, metav1.ListOptions{FieldSelector: selector.AsSelector().String()})
		if err != nil {
			return fmt.Errorf("listing the slices of pool %s: %w", devices.PoolOf(cached.slice), err)
		}
		pool = slices.DeleteFunc(resource.Pointers(list.Items),
			func(slice *resourcev1.ResourceSlice) bool {
				return devices.PoolOf(slice) != devices.PoolOf(cached.slice)
			})
	}
	if live := causesOn(cached.device, pool, rules); len(live) == 0 || earliest(live).due.After(c.config.Clock.Now()) {
		return failure.ErrStale
	}
	return nil
}

func (c *Controller) evict(ctx context.Context, pod *podcache.Pod, why cause) (err error) {
	device := devices.PoolOfResult(why.device).String() + "/" + why.device.Device
	version := pod.ResourceVersion
	if pod.DisruptionTarget == nil || pod.DisruptionTarget.Reason != conditionReason {
		target := podwrite.DisruptionTarget(pod, conditionReason, conditionMessage, c.config.Clock.Now())
		version, err = podwrite.Status(ctx, c.config.Client, pod, corev1apply.PodStatus().WithConditions(target))
		if err != nil {
			return fmt.Errorf("setting the DisruptionTarget condition: %w", err)
		}
		c.config.Recorder.Eventf(podwrite.About(pod), corev1.EventTypeNormal, eventReason,
			"Deleting the pod because of a NoExecute taint on device %s", device)
	}
	if err := podwrite.Delete(ctx, c.config.Client, pod, version, nil); err != nil {
		return fmt.Errorf("deleting the pod: %w", err)
	}
	klog.FromContext(ctx).Info("Deleted a pod because of a NoExecute taint", "device", device)
	deletions.Inc()
	deletionDelay.Observe(c.config.Clock.Since(why.due).Seconds())
	return nil
}
