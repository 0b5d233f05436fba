package cabundle

import (
	"context"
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

func TestTheBundleFollowsItsFile(t *testing.T) {
	old, next, stranger := authority(t, "old", 1), authority(t, "next", 2), authority(t, "stranger", 3)
	source := Source{File: filepath.Join(t.TempDir(), "ca.crt"), Chosen: true, Published: coreinformers.NewTypedConfigMapInformer(nil, "", 0, nil)}
	write := func(content string, lasts time.Duration) {
		if err := os.WriteFile(source.File, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		<-time.After(lasts)
	}
	synctest.Test(t, func(t *testing.T) {
		var handedOut []string
		var following sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		write(old, 0)
		following.Go(func() {
			if err := source.Follow(ctx, func(ctx context.Context, bundle string) error {
				handedOut = append(handedOut, bundle)
				_ = source.Published.GetStore().Update(&corev1.ConfigMap{
					ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: Name}, Data: map[string]string{Key: bundle},
				})
				<-ctx.Done()
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
		synctest.Wait()

		write(old+stranger, pollPeriod+stableTime/2) // it is read once, between two certificates
		write(old+next, time.Minute)
		for _, content := range []string{"", old + next[:100], stranger, strings.ReplaceAll(next+old, "\n", "\r\n")} {
			write(content, time.Minute)
		}
		if err := os.Remove(source.File); err != nil {
			t.Error(err)
		}
		<-time.After(time.Minute)
		write(next, pollPeriod+2*stableTime)
		stop()
		if following.Wait(); !slices.Equal(handedOut, []string{old, old + next, next}) {
			t.Errorf("It has handed out %q", handedOut)
		}
	})
}
