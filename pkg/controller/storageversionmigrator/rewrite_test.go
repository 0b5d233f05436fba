package storageversionmigrator

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	migrationv1 "k8s.io/api/storagemigration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	discoveryfake "k8s.io/client-go/discovery/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestAResourceThatCannotBeListedFailsItsMigration(t *testing.T) {
	const never = -1
	broken, down := apierrors.NewInternalError(errors.New("the webhook is gone")), errors.New("connection refused")
	busy, forbidden := apierrors.NewTooManyRequests("", 1), apierrors.NewForbidden(corev1.Resource("secrets"), "", down)
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	discovery := &discoveryfake.FakeDiscovery{Fake: &clienttesting.Fake{Resources: []*metav1.APIResourceList{{
		GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "secrets", Verbs: []string{"list", "update", "patch"}}},
	}}}}

	// The lists are 30 seconds apart.
	for name, test := range map[string]struct {
		answers []error
		failsAt int
	}{
		"a broken webhook":        {[]error{broken, broken, broken}, 2},
		"a missing right":         {[]error{forbidden, forbidden, forbidden}, 2},
		"a webhook that recovers": {[]error{broken, broken, nil, broken, broken}, never},
		"a busy API server":       {[]error{busy, busy, busy, busy}, never},
		"an outage":               {[]error{broken, down, down, down, broken}, never},
	} {
		for _, pinned := range []string{"", "5"} {
			client, clock := metadatafake.NewSimpleMetadataClient(runtime.NewScheme()), clocktesting.NewFakeClock(time.Now())
			c := &Controller{config: Config{Metadata: client, Discovery: discovery, Mapper: mapper, Clock: clock}}
			migration := &Migration{ObjectMeta: metav1.ObjectMeta{UID: "a"}}
			migration.Spec.Resource.Resource, migration.Status.ResourceVersion = "secrets", pinned
			c.set(migration, migrationv1.MigrationRunning, metav1.ConditionTrue, "", "")
			for i, answer := range test.answers {
				client.PrependReactor("list", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
					if answer != nil {
						return true, nil, answer
					}
					return true, &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: "5", Continue: "more"}}, nil
				})
				_, err := c.advance(t.Context(), migration)
				if fatal := errors.As(err, new(fatalError)); fatal != (i == test.failsAt) || (err == nil) != (answer == nil) {
					t.Errorf("%s, from version %q: list %d gives %v, which is fatal: %t", name, pinned, i, err, fatal)
				}
				clock.Step(30 * time.Second)
			}
		}
	}
}
