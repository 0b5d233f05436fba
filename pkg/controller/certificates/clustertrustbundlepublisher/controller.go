// Package clustertrustbundlepublisher keeps the one ClusterTrustBundle with which pods verify the API server.
package clustertrustbundlepublisher

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/cabundle"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/secretcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Signer is the signer whose bundles the controller keeps.
const Signer = "kubernetes.io/kube-apiserver-serving"

var (
	syncs = metrics.NewCounterVec(&metrics.CounterOpts{
		Name:           "clustertrustbundle_publisher_sync_total",
		Help:           "Syncs of the API server's ClusterTrustBundle, by the HTTP status of their outcome.",
		StabilityLevel: metrics.ALPHA,
	}, []string{"code"})
	syncDuration = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name:           "clustertrustbundle_publisher_sync_duration_seconds",
		Help:           "How long those syncs take.",
		Buckets:        metrics.ExponentialBuckets(0.001, 2, 15),
		StabilityLevel: metrics.ALPHA,
	}, []string{"code"})
)

func init() {
	legacyregistry.MustRegister(syncs, syncDuration)
}

// trustBundle is untyped, since the resource has three versions.
type trustBundle = unstructured.Unstructured

// Config is what the controller needs.
type Config struct {
	Client dynamic.Interface
	// Resource is ClusterTrustBundles, in the version of TrustBundles.
	Resource     schema.GroupVersionResource
	TrustBundles cache.TypedSharedIndexInformer[*trustBundle]

	Bundle cabundle.Source
}

// Controller is the publisher.
type Controller struct {
	config   Config
	queue    *worker.Queue
	bySigner *index.ByKeys[*trustBundle]
	// bundle is what is published, which changes only while no worker runs.
	bundle string
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	bySigner, err := index.NewByKeys(config.TrustBundles, "reeve.dev/signer",
		func(bundle *trustBundle) []string { return []string{specField(bundle, "signerName")} })
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, bySigner: bySigner}
	c.queue = worker.NewQueue("ca_cert_publisher_cluster_trust_bundles", 1, c.sync)
	return c, nil
}

// Run publishes until ctx ends. It fails at once if that would cut pods off from the API server.
func (c *Controller) Run(ctx context.Context) error {
	if c.config.Bundle.Absent() {
		<-ctx.Done()
		return nil
	}
	return c.config.Bundle.Follow(ctx, c.runWith)
}

func (c *Controller) runWith(ctx context.Context, bundle string) error {
	c.bundle = bundle
	key := cache.ObjectName{Name: Signer}
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On(c.config.TrustBundles, func(change worker.Change[*trustBundle]) {
			if specField(change.Versions()[0], "signerName") == Signer {
				c.queue.Add(key)
			}
		})},
		Sources: []func(context.Context) error{func(ctx context.Context) error {
			c.queue.Add(key) // there may be no bundle yet
			<-ctx.Done()
			return nil
		}},
	}.Run(ctx)
}

func specField(bundle *trustBundle, name string) string {
	value, _, _ := unstructured.NestedString(bundle.Object, "spec", name) // "" if it is absent
	return value
}

// Name returns the name of the ClusterTrustBundle that holds a bundle.
func Name(bundle string) string {
	digest := sha256.Sum256([]byte(bundle))
	return fmt.Sprintf("%s:%x", strings.ReplaceAll(Signer, "/", ":"), digest[:12])
}

// choose returns the one of the signer's objects that stays, or nil, and whether its content is right.
// One with the same certificates under another name stays too: the two managers' files may differ in their bytes.
func choose(existing []*trustBundle, bundle string) (kept *trustBundle, right bool) {
	slices.SortFunc(existing, func(a, b *trustBundle) int { return strings.Compare(a.GetName(), b.GetName()) })
	holdsIt := func(object *trustBundle) bool {
		return secretcache.BundleDigest([]byte(specField(object, "trustBundle"))) == secretcache.BundleDigest([]byte(bundle))
	}
	hasItsName := func(object *trustBundle) bool { return object.GetName() == Name(bundle) }
	if i := slices.IndexFunc(existing, hasItsName); i >= 0 {
		return existing[i], holdsIt(existing[i])
	}
	if i := slices.IndexFunc(existing, holdsIt); i >= 0 {
		return existing[i], true
	}
	return nil, false
}

func (c *Controller) sync(ctx context.Context, _ cache.ObjectName) (err error) {
	defer func(began time.Time) { recordSync(time.Since(began), err) }(time.Now())
	existing := c.bySigner.Under(Signer)
	kept, right := choose(existing, c.bundle)
	if !right {
		if err := c.publish(ctx, kept); err != nil {
			return fmt.Errorf("publishing the bundle: %w", err)
		}
		klog.FromContext(ctx).Info("Published the bundle", "name", Name(c.bundle))
	}
	for _, other := range existing {
		if other == kept || other.GetDeletionTimestamp() != nil {
			continue
		}
		deleteErr := c.config.Client.Resource(c.config.Resource).Delete(ctx, other.GetName(),
			*metav1.NewPreconditionDeleteOptions(string(other.GetUID())))
		if deleteErr != nil && !failure.Gone(deleteErr, other.GetName()) {
			err = errors.Join(err, fmt.Errorf("deleting %s: %w", other.GetName(), deleteErr))
		}
	}
	return err
}

// publish repairs existing, or creates the object if that is nil.
func (c *Controller) publish(ctx context.Context, existing *trustBundle) error {
	client := c.config.Client.Resource(c.config.Resource)
	if existing != nil {
		repaired := existing.DeepCopy()
		if err := unstructured.SetNestedField(repaired.Object, c.bundle, "spec", "trustBundle"); err != nil {
			return err
		}
		_, err := client.Update(ctx, repaired, metav1.UpdateOptions{})
		return err
	}
	created := &trustBundle{Object: map[string]any{"spec": map[string]any{"signerName": Signer, "trustBundle": c.bundle}}}
	created.SetGroupVersionKind(c.config.Resource.GroupVersion().WithKind("ClusterTrustBundle"))
	created.SetName(Name(c.bundle))
	_, err := client.Create(ctx, created, metav1.CreateOptions{})
	return err
}

func recordSync(took time.Duration, err error) {
	code := http.StatusOK
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code = int(answer.ErrStatus.Code)
	} else if err != nil {
		code = http.StatusInternalServerError
	}
	syncs.WithLabelValues(strconv.Itoa(code)).Inc()
	syncDuration.WithLabelValues(strconv.Itoa(code)).Observe(took.Seconds())
}
