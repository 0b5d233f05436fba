package devicetainteviction

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	resourcev1apply "k8s.io/client-go/applyconfigurations/resource/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/resource"
)

const (
	// statusPeriod is the least time between two statuses of one generation of a rule.
	statusPeriod = 10 * time.Second
	// recountDelay folds the pods that change within it into one count.
	recountDelay = time.Second
)

// progress is how many pods this process has evicted for a rule, and how many of them its status has counted.
type progress struct {
	rule              types.UID
	evicted, reported int
}

// tally is what a rule selects. For the effect None, pods are those that NoExecute would evict.
type tally struct {
	publishedDevices, allocatedDevices, pods, namespaces int
	progress
}

// conditionOf returns a rule's condition, and whether it should replace the one that the rule has. The counts in the
// message are no reason for that by themselves, since another leader would count differently.
func conditionOf(rule *resourcev1.DeviceTaintRule, t tally) (next metav1.Condition, news bool) {
	last := meta.FindStatusCondition(rule.Status.Conditions, resourcev1.DeviceTaintConditionEvictionInProgress)
	current := last != nil && last.ObservedGeneration == rule.Generation
	next = metav1.Condition{
		Type: resourcev1.DeviceTaintConditionEvictionInProgress, Status: metav1.ConditionFalse,
		ObservedGeneration: rule.Generation,
	}
	pods := fmt.Sprintf("%d pod(s) in %d namespace(s)", t.pods, t.namespaces)
	switch effect := rule.Spec.Taint.Effect; {
	case effect == resourcev1.DeviceTaintEffectNone:
		next.Reason, next.Message = "NoEffect", fmt.Sprintf("The rule selects %d published and %d allocated device(s). "+
			"NoExecute would evict %s. This preview is not updated.", t.publishedDevices, t.allocatedDevices, pods)
	case effect != resourcev1.DeviceTaintEffectNoExecute:
		next.Reason, next.Message = "OtherEffect", "Only the effect NoExecute evicts."
	case t.pods > 0:
		next.Status, next.Reason, next.Message = metav1.ConditionTrue, "PodsPendingEviction", pods+" must go."
	case t.evicted > 0 || current && last.Status == metav1.ConditionTrue:
		next.Reason, next.Message = "Completed", "No pod is left to evict."
	default:
		next.Reason, next.Message = "NotStarted", "There is no pod to evict."
	}
	if t.evicted > 0 {
		next.Message += fmt.Sprintf(" %d pod(s) evicted since the controller started.", t.evicted)
	}
	return next, !current || last.Status != next.Status || t.evicted != t.reported
}

func (c *Controller) syncRule(ctx context.Context, key cache.ObjectName) error {
	rule, found := index.Get(c.config.Rules, key)
	if !found {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.progress, key.Name)
		return nil
	}
	now, t := c.config.Clock.Now(), c.tally(rule)
	next, news := conditionOf(rule, t)
	if !news {
		return nil
	}
	last := meta.FindStatusCondition(rule.Status.Conditions, next.Type)
	first := last == nil || last.ObservedGeneration != rule.Generation
	if !first && now.Sub(last.LastTransitionTime.Time) < statusPeriod {
		c.ruleQueue.AddAfter(key, last.LastTransitionTime.Add(statusPeriod).Sub(now))
		return nil
	}

	status := resourcev1apply.DeviceTaintRuleStatus().WithConditions(metav1apply.Condition().WithType(next.Type).
		WithStatus(next.Status).WithReason(next.Reason).WithMessage(next.Message).
		WithObservedGeneration(next.ObservedGeneration).WithLastTransitionTime(metav1.NewTime(now)))
	_, err := c.config.Client.ResourceV1().DeviceTaintRules().ApplyStatus(ctx,
		resourcev1apply.DeviceTaintRule(rule.Name).WithUID(rule.UID).WithStatus(status),
		metav1.ApplyOptions{FieldManager: Name, Force: true})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	c.editProgress(rule, func(p *progress) { p.reported = t.evicted })
	if s := rule.Spec.DeviceSelector; first && s != nil && *s == (resourcev1.DeviceTaintSelector{}) {
		c.config.Recorder.Event(rule, corev1.EventTypeWarning, "SelectsAllDevices",
			"The rule's selector is empty, so it taints every device of the cluster")
	}
	return nil
}

func (c *Controller) tally(rule *resourcev1.DeviceTaintRule) (t tally) {
	c.editProgress(rule, func(p *progress) { t.progress = *p })
	taint := rule.Spec.Taint
	if taint.Effect == resourcev1.DeviceTaintEffectNone {
		taint.Effect, t.publishedDevices = resourcev1.DeviceTaintEffectNoExecute, c.countPublished(rule)
	}
	pods, namespaces := sets.New[types.UID](), sets.New[string]()
	for _, claim := range c.claimsUnder(rule) {
		evicting := false
		for _, device := range resource.Pointers(devices.Allocated(claim)) {
			if devices.Selects(rule, devices.PoolOfResult(device), device.Device) {
				_, evicts := evictsAt(taint, device.Tolerations)
				t.allocatedDevices, evicting = t.allocatedDevices+1, evicting || evicts
			}
		}
		for _, consumer := range claim.Status.ReservedFor {
			pod, _ := index.Get(c.config.Pods, cache.NewObjectName(claim.Namespace, consumer.Name))
			if evicting && runsOn(pod, claim) {
				pods.Insert(pod.UID)
				namespaces.Insert(pod.Namespace)
			}
		}
	}
	t.pods, t.namespaces = len(pods), len(namespaces)
	return t
}

func (c *Controller) countPublished(rule *resourcev1.DeviceTaintRule) (count int) {
	for _, pool := range c.slicesByPool.Keys() {
		for _, slice := range devices.Current(c.slicesByPool.Under(pool)) {
			for i := range slice.Spec.Devices {
				if devices.Selects(rule, devices.PoolOf(slice), slice.Spec.Devices[i].Name) {
					count++
				}
			}
		}
	}
	return count
}

func (c *Controller) editProgress(rule *resourcev1.DeviceTaintRule, edit func(*progress)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.progress[rule.Name]
	if p.rule != rule.UID {
		p = progress{rule: rule.UID}
	}
	edit(&p)
	c.progress[rule.Name] = p
}

func (c *Controller) countEviction(rules []string) {
	for _, name := range rules {
		key := cache.ObjectName{Name: name}
		if rule, found := index.Get(c.config.Rules, key); found {
			c.editProgress(rule, func(p *progress) { p.evicted++ })
			c.ruleQueue.AddAfter(key, recountDelay)
		}
	}
}
