package storageversionmigrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// pageSize objects are rewritten in each sync, so that a large resource delays no other.
	pageSize = 500
	// discoveryTime is how long a new migration waits for its resource to be served.
	discoveryTime = time.Minute
	// listTime is how long the API server may fail each list of a resource, as it does without its conversion webhook.
	listTime = time.Minute
)

// fatalError fails the migration. Any other error is retried.
type fatalError struct {
	error
}

// target is a resource in the version in which it is rewritten.
type target struct {
	schema.GroupVersionResource
	kind string
}

// cursor is where a migration's list goes on. Without one it starts again, and skips what was rewritten.
type cursor struct {
	migration types.UID
	token     string
	// failingSince is zero unless the last list failed.
	failingSince time.Time
}

func (c *Controller) cursorOf(migration *Migration, t target) cursor {
	if at, found := c.cursors.Load(t.GroupResource()); found && at.(cursor).migration == migration.UID {
		return at.(cursor)
	}
	return cursor{migration: migration.UID}
}

// listFailed makes a list's error fatal once it has lasted for listTime. Otherwise the migration would
// run for ever, and hold up the resource's later ones. An API server that is down or busy does not count.
func (c *Controller) listFailed(migration *Migration, t target, err error) error {
	at := c.cursorOf(migration, t)
	err = fmt.Errorf("listing %s: %w", t.GroupResource(), err)
	switch answered := errors.As(err, new(apierrors.APIStatus)); {
	case !answered || apierrors.IsTooManyRequests(err) || apierrors.IsUnauthorized(err):
		at.failingSince = time.Time{}
	case at.failingSince.IsZero():
		at.failingSince = c.config.Clock.Now()
	case c.config.Clock.Since(at.failingSince) >= listTime:
		return fatalError{err}
	}
	c.cursors.Store(t.GroupResource(), at)
	return err
}

func (c *Controller) resolve(migration *Migration) (target, error) {
	resource := schema.GroupResource(migration.Spec.Resource)
	matches, err := c.config.Mapper.ResourcesFor(resource.WithVersion(""))
	if err != nil && !meta.IsNoMatchError(err) {
		return target{}, err
	}
	// The mapper takes a singular too, and no group for any group.
	i := slices.IndexFunc(
		matches,
		func(match schema.GroupVersionResource) bool { return match.GroupResource() == resource },
	)
	if i < 0 {
		err := fmt.Errorf("the API server does not serve %s", resource)
		if c.config.Clock.Since(migration.CreationTimestamp.Time) < discoveryTime {
			return target{}, worker.Reported(err)
		}
		return target{}, fatalError{err}
	}
	kind, err := c.config.Mapper.KindFor(matches[i])
	return target{GroupVersionResource: matches[i], kind: kind.Kind}, err
}

// currentVersion returns a version after which every write is in the storage version.
func (c *Controller) currentVersion(ctx context.Context, migration *Migration, t target) (string, error) {
	served, err := c.config.Discovery.ServerResourcesForGroupVersionWithContext(ctx, t.GroupVersion().String())
	if err != nil {
		return "", fmt.Errorf("discovering %s: %w", t.GroupVersion(), err)
	}
	if !slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool {
		return resource.Name == t.Resource && sets.New(resource.Verbs...).HasAll("list", "update", "patch")
	}) {
		return "", fatalError{fmt.Errorf("%s cannot be listed, updated and patched", t.GroupResource())}
	}
	list, err := c.config.Metadata.Resource(t.GroupVersionResource).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", c.listFailed(migration, t, err)
	}
	c.cursors.Delete(t.GroupResource())
	if _, err := resourceversion.CompareResourceVersion(list.ResourceVersion, list.ResourceVersion); err != nil {
		return "", fatalError{err}
	}
	return list.ResourceVersion, nil
}

// rewritePage reads live, since a false success can cost data. It reports whether that was the last page.
func (c *Controller) rewritePage(ctx context.Context, migration *Migration, t target) (last bool, err error) {
	options := metav1.ListOptions{Limit: pageSize, Continue: c.cursorOf(migration, t).token}
	page, err := c.config.Metadata.Resource(t.GroupVersionResource).List(ctx, options)
	if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
		// The server offers to go on from the same key in the present. That still shows each
		// object which is older than the migration. Without an offer, the list starts again.
		c.cursors.Store(t.GroupResource(), cursor{migration: migration.UID, token: expired.ErrStatus.Continue})
		return false, nil
	} else if err != nil {
		return false, c.listFailed(migration, t, err)
	}
	c.cursors.Store(t.GroupResource(), cursor{migration: migration.UID, token: options.Continue})
	for i := range page.Items {
		if err := c.rewrite(ctx, t, &page.Items[i], migration.Status.ResourceVersion); err != nil {
			return false, err
		}
	}
	c.cursors.Store(t.GroupResource(), cursor{migration: migration.UID, token: page.Continue})
	return page.Continue == "", nil
}

// rewrite sends a patch that changes nothing, upon which the API server stores the object afresh.
func (c *Controller) rewrite(ctx context.Context, t target, object metav1.Object, upTo string) error {
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), upTo)
	if err != nil {
		return fatalError{err}
	} else if order > 0 {
		return nil
	}
	patch := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"resourceVersion":%q}}`,
		t.GroupVersion(), t.kind, object.GetResourceVersion())
	_, err = c.config.Metadata.Resource(t.GroupVersionResource).Namespace(object.GetNamespace()).
		Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: queueName})
	if err == nil || failure.Gone(err, object.GetName()) && !apierrors.IsUnexpectedServerError(err) {
		return nil
	}
	err = fmt.Errorf("rewriting %s: %w", cache.MetaObjectToName(object), err)
	if transient(err) {
		return err
	}
	return fatalError{err}
}

// transient is true of no answer, and of one that is not about the object. A 404 of that kind is for the path.
func transient(err error) bool {
	return failure.MayHaveLanded(err) || apierrors.IsTooManyRequests(err) || apierrors.IsUnauthorized(err) ||
		apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err)
}
