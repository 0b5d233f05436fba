// Package ephemeral makes the PersistentVolumeClaims of pods' ephemeral volumes. It never adopts, changes or deletes
// one: the garbage collector removes each with its pod.
package ephemeral

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// The names are stock's.
var (
	creates = metrics.NewCounter(&metrics.CounterOpts{
		Name: "ephemeral_volume_controller_create_total", Help: "Attempts to create the claim of an ephemeral volume.",
	})
	createFailures = metrics.NewCounter(&metrics.CounterOpts{
		Name: "ephemeral_volume_controller_create_failures_total", Help: "Failures to create such a claim.",
	})
)

func init() {
	legacyregistry.MustRegister(creates, createFailures)
}

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	Workers  int

	Pods   podcache.Informer
	Claims volumes.ClaimInformer
}

// Controller is the ephemeral volume controller.
type Controller struct {
	config      Config
	queue       *worker.Queue
	notices     *notice.Reminders
	podsByClaim *index.ByKeys[*podcache.Pod]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	podsByClaim, err := volumes.IndexPodsByClaim(config.Pods)
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, podsByClaim: podsByClaim}
	c.queue = worker.NewQueue("ephemeral_volume", config.Workers, c.sync)
	c.notices = notice.NewReminders(config.Recorder, config.Clock, c.queue)
	return c, nil
}

// Run makes claims until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On(c.config.Pods, c.podChanged), worker.On(c.config.Claims, c.claimChanged)},
	}.Run(ctx)
}

func hasEphemeral(pod *podcache.Pod) bool {
	return slices.ContainsFunc(pod.StorageOrNone().Claims, func(v podcache.VolumeClaim) bool { return v.Ephemeral })
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	if !volumes.SameUse(change.Old, change.New) && slices.ContainsFunc(change.Versions(), hasEphemeral) {
		c.notices.Enqueue(cache.MetaObjectToName(change.Versions()[0]), change.Replayed)
	}
}

func (c *Controller) claimChanged(change worker.Change[*corev1.PersistentVolumeClaim]) {
	for _, pod := range c.podsByClaim.Under(cache.MetaObjectToName(change.Versions()[0]).String()) {
		if hasEphemeral(pod) {
			c.queue.Add(cache.MetaObjectToName(pod))
		}
	}
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	pod, found := index.Get(c.config.Pods, key)
	if !found || pod.DeletionTimestamp != nil {
		c.notices.Show(key, false)
		return nil
	}
	var missing []podcache.VolumeClaim
	var notices []notice.Addressed
	warn := func(volume podcache.VolumeClaim, why string) {
		message := fmt.Sprintf("Ephemeral volume %s: claim %s: %s", volume.Volume, volume.Claim, why)
		notices = append(notices, notice.Warning("FailedBinding", message).To(podwrite.About(pod)))
	}
	for _, volume := range pod.StorageOrNone().Claims {
		switch claim, exists := index.Get(c.config.Claims, cache.NewObjectName(pod.Namespace, volume.Claim)); {
		case !volume.Ephemeral:
		case !exists:
			missing = append(missing, volume)
		case !metav1.IsControlledBy(claim, pod):
			warn(volume, "it exists, and was not created for this pod")
		}
	}
	var errs []error
	if len(missing) > 0 {
		templates, err := c.readTemplates(ctx, pod)
		if err != nil {
			return err
		}
		for _, volume := range missing {
			err := c.createClaim(ctx, pod, volume.Claim, templates[volume.Volume])
			if errs = append(errs, err); err != nil && !apierrors.IsConflict(err) && !failure.MayHaveLanded(err) {
				warn(volume, err.Error())
			}
		}
	}
	c.notices.Show(key, len(missing) > 0, notices...)
	return errors.Join(errs...)
}

// readTemplates returns a pod's claim templates by volume, as JSON, which keeps the fields that our types lack.
func (c *Controller) readTemplates(ctx context.Context, pod *podcache.Pod) (map[string]podtemplate.Template, error) {
	result := c.config.Client.CoreV1().RESTClient().Get().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, failure.ErrStale
	} else if err != nil {
		return nil, fmt.Errorf("reading the pod: %w", err)
	}
	var live struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Volumes []struct {
				Name      string
				Ephemeral struct{ VolumeClaimTemplate podtemplate.Template }
			}
		}
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, &live); err != nil {
		return nil, fmt.Errorf("decoding the pod: %w", err)
	} else if live.UID != pod.UID || live.DeletionTimestamp != nil {
		return nil, failure.ErrStale
	}
	templates := map[string]podtemplate.Template{}
	for _, volume := range live.Spec.Volumes {
		templates[volume.Name] = volume.Ephemeral.VolumeClaimTemplate
	}
	return templates, nil
}

func (c *Controller) createClaim(
	ctx context.Context,
	pod *podcache.Pod,
	name string,
	template podtemplate.Template,
) error {
	claim := podtemplate.Template{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))},
	}}
	creates.Inc()
	err := claim.Post(ctx, c.config.Client.CoreV1().RESTClient(), pod.Namespace, "persistentvolumeclaims",
		&corev1.PersistentVolumeClaim{})
	if err == nil {
		return nil
	}
	switch createFailures.Inc(); {
	case failure.NamespaceClosed(err):
		return nil
	case apierrors.IsAlreadyExists(err):
		return failure.ErrStale
	}
	return failure.Blame(err)
}
