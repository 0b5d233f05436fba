// Package resourceclaim makes pods' ResourceClaims from their templates, and takes devices back from pods that are done.
package resourceclaim

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// TemplateResource is where ResourceClaimTemplates are served.
var TemplateResource = resourcev1.SchemeGroupVersion.WithResource("resourceclaimtemplates")

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	Workers  int
	// NewerServer is set if the API server may have fields that our types lack.
	NewerServer bool

	Pods   podcache.Informer
	Claims devices.ClaimInformer
	// Templates are untyped, so that a claim gets the fields that our types lack. Stock's role cannot read one live.
	Templates cache.TypedSharedIndexInformer[*unstructured.Unstructured]
	// Groups is nil where PodGroups are not served.
	Groups cache.TypedSharedIndexInformer[*unstructured.Unstructured]
}

// Controller is the ResourceClaim controller.
type Controller struct {
	config               Config
	claimClient          update.Client[*resourcev1.ResourceClaim]
	podClient            update.Client[*corev1.Pod]
	podQueue, claimQueue *worker.Queue
	notices              *notice.Reminders

	podsByInput      *index.ByKeys[*podcache.Pod]
	claimsByOwner    *index.ByController[*resourcev1.ResourceClaim]
	claimsByConsumer *index.ByKeys[*resourcev1.ResourceClaim]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	c := &Controller{
		config: config,
		claimClient: update.Client[*resourcev1.ResourceClaim]{
			REST: config.Client.ResourceV1().RESTClient(), Resource: "resourceclaims", NewerServer: config.NewerServer,
		},
		podClient: update.Client[*corev1.Pod]{REST: config.Client.CoreV1().RESTClient(), Resource: "pods"},
	}
	c.podQueue = worker.NewQueue("resource_claim", config.Workers, c.syncPod)
	c.claimQueue = worker.NewQueue("resource_claim_release", config.Workers, c.syncClaim)
	c.notices = notice.NewReminders(config.Recorder, config.Clock, c.podQueue)
	var errs [3]error
	c.podsByInput, errs[0] = index.NewByKeys(config.Pods, "reeve.dev/device-input", inputsOf)
	c.claimsByOwner, errs[1] = index.NewByController(config.Claims)
	c.claimsByConsumer, errs[2] = devices.IndexClaimsByConsumer(config.Claims)
	return c, errors.Join(errs[:]...)
}

// The kinds of object that a pod waits for.
const (
	claimInput    = "claim"
	templateInput = "template"
	groupInput    = "group"
)

func inputKey(kind, namespace, name string) string { return kind + "/" + namespace + "/" + name }

func inputsOf(pod *podcache.Pod) (keys []string) {
	for _, entry := range pod.StorageOrNone().Devices {
		if entry.Claim != "" {
			keys = append(keys, inputKey(claimInput, pod.Namespace, entry.Claim))
		}
		if entry.Template != "" {
			keys = append(keys, inputKey(templateInput, pod.Namespace, entry.Template))
		}
	}
	if group := groupOf(pod); group != "" && len(keys) > 0 {
		keys = append(keys, inputKey(groupInput, pod.Namespace, group))
	}
	return keys
}

// Run makes and releases claims until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer counts.Serve(c.count)()
	handlers := []worker.Handler{
		worker.On(c.config.Pods, c.podChanged), worker.On(c.config.Claims, c.claimChanged),
		c.wakeOn(c.config.Templates, templateInput),
	}
	if c.config.Groups != nil {
		handlers = append(handlers, c.wakeOn(c.config.Groups, groupInput))
	}
	return worker.Loop{Queues: []*worker.Queue{c.podQueue, c.claimQueue}, Handlers: handlers}.Run(ctx)
}

func (c *Controller) wakeOn(
	informer cache.TypedSharedIndexInformer[*unstructured.Unstructured],
	kind string,
) worker.Handler {
	return worker.On(informer, func(change worker.Change[*unstructured.Unstructured]) {
		c.wakePods(kind, cache.MetaObjectToName(change.Versions()[0]))
	})
}

func (c *Controller) wakePods(kind string, input cache.ObjectName) {
	for _, pod := range c.podsByInput.Under(inputKey(kind, input.Namespace, input.Name)) {
		c.podQueue.Add(cache.MetaObjectToName(pod))
	}
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	old, pod := change.Old, change.New
	if old != nil && pod != nil && old.UID == pod.UID && old.NodeName == pod.NodeName && old.Active() == pod.Active() &&
		done(old) == done(pod) && slices.Equal(old.StorageOrNone().Devices, pod.StorageOrNone().Devices) {
		return
	}
	for _, version := range change.Versions() {
		if len(version.StorageOrNone().Devices) > 0 {
			c.notices.Enqueue(cache.MetaObjectToName(version), change.Replayed)
		}
		// Whatever the pod's spec says, since the scheduler makes claims of its own.
		reserved := c.claimsByConsumer.Under(string(version.UID))
		for _, claim := range append(reserved, c.claimsByOwner.ControlledBy(version.UID)...) {
			c.claimQueue.Add(cache.MetaObjectToName(claim))
		}
	}
}

func (c *Controller) claimChanged(change worker.Change[*resourcev1.ResourceClaim]) {
	key := cache.MetaObjectToName(change.Versions()[0])
	c.claimQueue.Add(key)
	c.wakePods(claimInput, key)
}
