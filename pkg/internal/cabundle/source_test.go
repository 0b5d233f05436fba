package cabundle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
)

// follower is a Source, and a controller that publishes what it is handed. It needs the fake clock.
type follower struct {
	Source
	t *testing.T

	mu        sync.Mutex
	handedOut []string
}

func newFollower(t *testing.T, published string) *follower {
	t.Helper()
	f := &follower{t: t, Source: Source{
		File: filepath.Join(
			t.TempDir(),
			"ca.crt",
		),
		Chosen:    true,
		Published: coreinformers.NewTypedConfigMapInformer(nil, "", 0, nil),
	}}
	f.publish(published)
	return f
}

func (f *follower) publish(bundle string) {
	_ = f.Published.GetStore().Update(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: Name}, Data: map[string]string{Key: bundle},
	})
}

func (f *follower) start() {
	go func() {
		if err := f.Follow(f.t.Context(), func(ctx context.Context, bundle string) error {
			f.mu.Lock()
			f.handedOut = append(f.handedOut, bundle)
			f.mu.Unlock()
			f.publish(bundle)
			<-ctx.Done()
			return nil
		}); err != nil {
			f.t.Error(err)
		}
	}()
	synctest.Wait()
}

func (f *follower) write(content string, lasts time.Duration) {
	f.t.Helper()
	if err := errors.Join(
		os.WriteFile(f.File, []byte(content), 0o600),
		os.Chtimes(f.File, time.Now(), time.Now()),
	); err != nil {
		f.t.Fatal(err)
	}
	<-time.After(lasts)
}

func (f *follower) want(bundles ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.handedOut, bundles) {
		f.t.Fatalf("It has handed out %q", f.handedOut)
	}
}

// These are the longest that it takes to hand out a bundle that has gained a CA, and one that has lost one.
const toAdd, toRemove = pollPeriod + 2*stableTime, time.Minute + 2*pollPeriod + stableTime

func TestTheBundleFollowsItsFile(t *testing.T) {
	old, next, stranger := authority(t, "old", 1), authority(t, "next", 2), authority(t, "stranger", 3)
	synctest.Test(t, func(t *testing.T) {
		f := newFollower(t, "")
		f.write(old, 0)
		f.start()

		f.write(old+stranger, pollPeriod+stableTime/2) // it is read once, between two certificates
		f.write(old+next, toAdd)
		f.want(old, old+next)
		for _, content := range []string{"", old + next[:100], stranger, strings.ReplaceAll(next+old, "\n", "\r\n")} {
			f.write(content, 2*toRemove)
		}
		if err := os.Remove(f.File); err != nil {
			t.Error(err)
		}
		<-time.After(2 * toRemove)
		f.write(next, toRemove)
		f.want(old, old+next, next)
	})
}

func TestAWriterThatPausesBetweenCertificatesChangesNothing(t *testing.T) {
	const pause = 59 * time.Second
	first, second, third := authority(t, "first", 1), authority(t, "second", 2), authority(t, "third", 3)
	whole := first + second + third
	for name, startsWith := range map[string]string{"under a leader": whole, "while a leader starts": first} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFollower(t, whole)
				f.write(startsWith, 0)
				f.start()
				f.write(first, pause)
				f.write(first+second, pause)
				f.write(whole, toAdd)
				f.want(whole)
			})
		})
	}
}

func TestANewLeaderRemovesACAOnceTheFileIsAMinuteOld(t *testing.T) {
	old, next := authority(t, "old", 1), authority(t, "next", 2)
	for age, wait := range map[time.Duration]time.Duration{0: toRemove, time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			f := newFollower(t, old+next)
			f.write(next, age)
			f.start()
			<-time.After(wait)
			f.want(next)
		})
	}
}
