package benchmark

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// TestMemoryDoesNotDependOnTheSizeOfSecrets runs every controller that looks at Secrets. $SECRETS sets their number.
func TestMemoryDoesNotDependOnTheSizeOfSecrets(t *testing.T) {
	const small, large, tolerance = 100, 100_000, 2 << 20
	count, r := int(harness.Setting(t, "SECRETS", 200)), newRig(t)
	s, ca := r.NewSpace(t), harness.Try(os.ReadFile(r.CAFile())).Must(t)
	s.Create("ServiceAccount/app", "{}")
	secrets := r.Client.CoreV1().Secrets(s.Name)

	heapWith := func(size int) float64 {
		inParallel(t, count, func(ctx context.Context, i int) error {
			// Each is different, or the caches could share them.
			content := rand.Text() + strings.Repeat("a", size)
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i)}, Type: "helm.sh/release.v1", StringData: map[string]string{"release": content}}
			// One in five is a token that kubectl has applied, which repeats its data in an annotation.
			if i%5 == 0 {
				secret.Type, secret.Data = corev1.SecretTypeServiceAccountToken, map[string][]byte{"token": []byte(content), "namespace": []byte(s.Name), "ca.crt": ca}
				secret.StringData, secret.Annotations = nil, map[string]string{corev1.ServiceAccountNameKey: "app", corev1.LastAppliedConfigAnnotation: content}
			}
			_, err := secrets.Update(ctx, secret, metav1.UpdateOptions{})
			if apierrors.IsNotFound(err) {
				_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
			}
			return err
		})
		s.Create("ResourceQuota/limit", "spec: {hard: {secrets: 1M}}")
		defer s.Delete("ResourceQuota/limit")
		daemon := r.start(t, reeve, append(r.KeyFlags(), "--leader-elect=false",
			"--controllers=resourcequota,garbagecollector,serviceaccount-token,legacy-service-account-token-cleaner,bootstrapsigner,tokencleaner")...)
		defer daemon.Kill()
		(&harness.Daemon{Reeve: daemon}).AwaitAll(t, "running", "")
		s.Await("ResourceQuota/limit", "{.status.used.secrets}", resource.NewQuantity(int64(count), resource.DecimalSI).String())
		awaitIdle(t, daemon.Process)
		return liveHeap(t, daemon)
	}
	before, after := heapWith(small), heapWith(large)
	if t.Logf("With %d Secrets of %d bytes it holds %.1f MiB, and of %d bytes %.1f MiB", count, small, before/(1<<20), large, after/(1<<20)); after > before+tolerance {
		t.Error("The heap has grown with their size")
	}
}
