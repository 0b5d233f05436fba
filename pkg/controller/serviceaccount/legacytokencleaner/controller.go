// Package legacytokencleaner invalidates, and later deletes, the auto-generated service account tokens that nobody uses.
package legacytokencleaner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/secretcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// TrackingConfigMap is in kube-system, and says since when the API server has recorded the use of tokens.
const TrackingConfigMap = "kube-apiserver-legacy-service-account-token-tracking"

// Interval is the time between two looks at a namespace in which no token changes.
const Interval = 24 * time.Hour

const workers = 2

// Config is what the controller needs.
type Config struct {
	Client kubernetes.Interface
	Clock  clock.PassiveClock
	// Period is how long a token must go unused, and then how long it stays invalid.
	Period time.Duration

	// Secrets must cache only service account tokens.
	Secrets  secretcache.Informer
	Accounts cache.TypedSharedIndexInformer[*corev1.ServiceAccount]
	ListPods func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.PodList, error)
}

// Controller is the cleaner. Its keys are namespaces, so that all tokens of one share a list of its pods.
type Controller struct {
	config      Config
	queue       *worker.Queue
	byNamespace *index.ByKeys[*secretcache.Secret]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	byNamespace, err := index.NewByKeys(config.Secrets, cache.NamespaceIndex,
		func(secret *secretcache.Secret) []string { return []string{secret.Namespace} })
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, byNamespace: byNamespace}
	c.queue = worker.NewQueue("legacy_serviceaccount_token_cleaner", workers, c.sync)
	return c, nil
}

// Run cleans until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{
			worker.On(c.config.Secrets, func(change worker.Change[*secretcache.Secret]) {
				if change.New != nil {
					c.queue.Add(cache.ObjectName{Name: change.New.Namespace})
				}
			}),
			worker.On(c.config.Accounts, func(change worker.Change[*corev1.ServiceAccount]) {
				if change.New != nil && len(change.New.Secrets) > 0 &&
					(change.Old == nil || !slices.Equal(change.Old.Secrets, change.New.Secrets)) {
					c.queue.Add(cache.ObjectName{Name: change.New.Namespace})
				}
			}),
		},
	}.Run(ctx)
}

type candidate struct {
	*secretcache.Secret
	action Action
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	namespace, cutoff := key.Name, c.config.Clock.Now().Add(-c.config.Period)
	tokens, candidates := c.byNamespace.Under(namespace), map[string]candidate{}
	if len(tokens) > 0 {
		c.queue.AddAfter(key, Interval)
	}
	for _, token := range tokens {
		account, _ := index.Get(c.config.Accounts, cache.NewObjectName(namespace, token.AccountName))
		if action := Plan(token, account, cutoff); action != Keep {
			candidates[token.Name] = candidate{Secret: token, action: action}
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	if tracked, err := c.trackedSince(ctx, cutoff); err != nil || !tracked {
		return err
	}

	// Pods are read live: no cache has their Secrets, and one that is missed would lose its token.
	pods := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		return c.config.ListPods(ctx, namespace, opts)
	})
	pods.PageBufferSize = 0
	err := pods.EachListItem(ctx, metav1.ListOptions{}, func(pod runtime.Object) error {
		for name := range SecretsOf(&pod.(*corev1.Pod).Spec) {
			delete(candidates, name)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, token := range candidates {
		err = errors.Join(err, c.apply(ctx, token))
	}
	return err
}

// trackedSince reports whether each use since cutoff has been recorded.
func (c *Controller) trackedSince(ctx context.Context, cutoff time.Time) (bool, error) {
	tracking, err := c.config.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).
		Get(ctx, TrackingConfigMap, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("reading since when tokens are tracked: %w", err)
	}
	return endedBy(tracking.Data["since"], cutoff), nil
}

// apply writes under the version that was judged. A use changes that, since the API server labels the token.
func (c *Controller) apply(ctx context.Context, token candidate) (err error) {
	secrets, done := c.config.Client.CoreV1().Secrets(token.Namespace), "Invalidated an unused token"
	if token.action == Delete {
		judged := &metav1.Preconditions{UID: &token.UID, ResourceVersion: &token.ResourceVersion}
		err = secrets.Delete(ctx, token.Name, metav1.DeleteOptions{Preconditions: judged})
		done = "Deleted an unused token"
	} else {
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{%q:%q}}}`,
			token.ResourceVersion, secretcache.InvalidSinceLabel, c.config.Clock.Now().UTC().Format(time.DateOnly))
		_, err = secrets.Patch(ctx, token.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if failure.Gone(err, token.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("cleaning up Secret %s: %w", token.Name, err)
	}
	klog.FromContext(ctx).Info(done, "secret", token.Name)
	return nil
}
