// Package devicetainteviction deletes the pods that do not tolerate a NoExecute taint on one of their devices, or no
// longer do, and reports the progress on each DeviceTaintRule.
package devicetainteviction

import (
	"context"
	"errors"
	"slices"
	"sync"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Name is the controller's, and that of its field manager.
const Name = "device-taint-eviction-controller"

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	Workers  int

	Pods   podcache.Informer
	Claims devices.ClaimInformer
	Slices devices.SliceInformer
	// Rules is nil where DeviceTaintRules are not served.
	Rules devices.RuleInformer
}

// Controller is the device taint eviction controller.
type Controller struct {
	config              Config
	podQueue, ruleQueue *worker.Queue

	slicesByPool                   *index.ByKeys[*resourcev1.ResourceSlice]
	claimsByPool, claimsByConsumer *index.ByKeys[*resourcev1.ResourceClaim]
	rulesByPool                    *index.ByKeys[*resourcev1.DeviceTaintRule]

	mu sync.Mutex
	// doomed has the pods whose eviction was due at some time when they were last synced.
	doomed   map[cache.ObjectName]doom
	progress map[string]progress
}

type doom struct {
	pod   types.UID
	rules []string
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config, doomed: map[cache.ObjectName]doom{}, progress: map[string]progress{}}
	c.podQueue = worker.NewQueue(Name, config.Workers, c.syncPod)
	c.ruleQueue = worker.NewQueue("device_taint_rules", 1, c.syncRule)
	var errs [4]error
	c.slicesByPool, errs[0] = devices.IndexSlices(config.Slices)
	c.claimsByPool, errs[1] = devices.IndexClaimsByPool(config.Claims)
	c.claimsByConsumer, errs[2] = devices.IndexClaimsByConsumer(config.Claims)
	if config.Rules != nil {
		c.rulesByPool, errs[3] = index.NewByKeys(config.Rules, "reeve.dev/pool",
			func(rule *resourcev1.DeviceTaintRule) []string { return []string{poolNameIn(rule)} })
	}
	return c, errors.Join(errs[:]...)
}

// Run evicts pods until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	handlers := []worker.Handler{
		worker.On(c.config.Pods, c.podChanged), worker.On(c.config.Claims, c.claimChanged),
		worker.On(c.config.Slices, c.sliceChanged),
	}
	if c.config.Rules != nil {
		handlers = append(handlers, worker.On(c.config.Rules, c.ruleChanged))
	}
	return worker.Loop{Queues: []*worker.Queue{c.podQueue, c.ruleQueue}, Handlers: handlers}.Run(ctx)
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	if slices.ContainsFunc(change.Versions(), usesDevices) {
		c.podQueue.Add(cache.MetaObjectToName(change.Versions()[0]))
	}
}

func (c *Controller) claimChanged(change worker.Change[*resourcev1.ResourceClaim]) {
	for _, claim := range change.Versions() {
		c.enqueueConsumers(claim)
	}
}

func (c *Controller) enqueueConsumers(claim *resourcev1.ResourceClaim) {
	for _, consumer := range claim.Status.ReservedFor {
		if devices.IsPod(consumer) {
			c.podQueue.Add(cache.NewObjectName(claim.Namespace, consumer.Name))
		}
	}
}

func (c *Controller) sliceChanged(change worker.Change[*resourcev1.ResourceSlice]) {
	for _, slice := range change.Versions() {
		// A slice without taints matters too, if its generation outdates one that has some.
		pool := devices.PoolOf(slice).String()
		if !change.Replayed && slices.ContainsFunc(append(c.slicesByPool.Under(pool), slice), hasTaints) {
			for _, claim := range c.claimsByPool.Under(pool) {
				c.enqueueConsumers(claim)
			}
		}
	}
}

func (c *Controller) ruleChanged(change worker.Change[*resourcev1.DeviceTaintRule]) {
	c.ruleQueue.Add(cache.MetaObjectToName(change.Versions()[0]))
	old, rule := change.Old, change.New
	if change.Replayed || old != nil && rule != nil && old.UID == rule.UID && old.Generation == rule.Generation {
		return
	}
	for _, version := range change.Versions() {
		for _, claim := range c.claimsUnder(version) {
			c.enqueueConsumers(claim)
		}
	}
}

// claimsUnder returns claims that may have a device which a rule selects: all, unless it names a driver and a pool.
func (c *Controller) claimsUnder(rule *resourcev1.DeviceTaintRule) []*resourcev1.ResourceClaim {
	switch s := rule.Spec.DeviceSelector; {
	case s == nil:
		return nil
	case s.Driver != nil && s.Pool != nil:
		return c.claimsByPool.Under(devices.Pool{Driver: *s.Driver, Name: *s.Pool}.String())
	}
	return index.All(c.config.Claims)
}
