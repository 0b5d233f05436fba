package benchmark

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const smallSecret, largeSecret = 100, 100_000

// helmRelease returns a Secret as Helm leaves it. Each is different, or the caches could share them.
func helmRelease(i, size int) *corev1.Secret {
	app, revision := fmt.Sprint("app-", i/10), fmt.Sprint(i%10+1)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "sh.helm.release.v1." + app + ".v" + revision,
			Labels: map[string]string{"name": app, "owner": "helm", "status": "superseded", "version": revision},
		},
		Type: "helm.sh/release.v1",
		Data: map[string][]byte{"release": []byte(rand.Text() + strings.Repeat("a", size))},
	}
}

// putSecrets creates or replaces so many.
func putSecrets(s harness.Space, count int, secretOf func(i int) *corev1.Secret) {
	s.T.Helper()
	secrets := s.Client.CoreV1().Secrets(s.Name)
	inParallel(s.T, count, func(ctx context.Context, i int) error {
		secret := secretOf(i)
		_, err := secrets.Update(ctx, secret, metav1.UpdateOptions{})
		if apierrors.IsNotFound(err) {
			_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
		}
		return err
	})
}

// storeHelmReleases writes to etcd, which costs a fraction of so many requests to the API server.
func storeHelmReleases(s harness.Space, count, size int) {
	s.T.Helper()
	etcd, codec := s.ConnectToEtcd(s.T), protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	inParallel(s.T, count, func(ctx context.Context, i int) error {
		secret := helmRelease(i, size)
		secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		secret.Namespace, secret.UID, secret.CreationTimestamp = s.Name, types.UID(fmt.Sprintf("%036d", i)), metav1.Now()
		encoded, err := runtime.Encode(codec, secret)
		if err == nil {
			_, err = etcd.Put(ctx, "/registry/secrets/"+s.Name+"/"+secret.Name, string(encoded))
		}
		return err
	})
}

// startOnSecrets runs every controller that looks at Secrets, until quota has counted them all. The caller must kill it.
func (r rig) startOnSecrets(s harness.Space, count int) *cluster.Reeve {
	s.T.Helper()
	s.Create("ResourceQuota/limit", "spec: {hard: {secrets: 1M}}")
	defer s.Delete("ResourceQuota/limit")
	daemon := r.start(s.T, reeve, append(r.KeyFlags(), "--leader-elect=false",
		"--controllers=resourcequota,garbagecollector,serviceaccount-token,legacy-service-account-token-cleaner,bootstrapsigner,tokencleaner")...)
	// With an old etcd, the API server reads every Secret for each of the daemon's lists.
	harness.Must(s.T, cluster.Await(s.T.Context(), 10*time.Minute, func(ctx context.Context) error {
		controllers, err := daemon.Controllers(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(controllers, func(c cluster.ControllerStatus) bool { return c.State == "syncing" }) ||
			s.Read("ResourceQuota/limit", "{.status.used.secrets}") != resource.NewQuantity(int64(count), resource.DecimalSI).String() {
			return errors.New("it has yet to see them all")
		}
		return nil
	}))
	(&harness.Daemon{Reeve: daemon}).AwaitAll(s.T, "running", "")
	awaitIdle(s.T, daemon.Process)
	return daemon
}

// BenchmarkSecrets compares Reeve among 10,000 small Secrets with Reeve among as many large ones. It needs 6 GiB.
func BenchmarkSecrets(b *testing.B) {
	const count, noise = 10_000, 1.1
	var (
		heap     = figure{"live heap", "MiB", noise}
		resident = figure{"resident memory", "MiB", noise}
		peak     = figure{"peak resident memory", "MiB", noise}
	)
	r := newRig(b)
	s := r.NewSpace(b)
	with := func(name string, size int) series {
		storeHelmReleases(s, count, size)
		return repeat(name, func() run {
			daemon := r.startOnSecrets(s, count)
			defer daemon.Kill()
			result := run{}
			result[resident], result[peak] = memory(b, daemon.Process)
			result[heap] = liveHeap(b, daemon) / (1 << 20)
			return result
		})
	}
	report(b, []figure{heap, resident, peak}, with("100 bytes each", smallSecret), with("100 kB each", largeSecret))
}

// $SECRETS sets their number.
func TestMemoryDoesNotDependOnTheSizeOfSecrets(t *testing.T) {
	const tolerance = 2 << 20
	count, r := int(harness.Setting(t, "SECRETS", 200)), newRig(t)
	s, ca := r.NewSpace(t), harness.Try(os.ReadFile(r.CAFile())).Must(t)
	s.Create("ServiceAccount/app", "{}")

	heapWith := func(size int) float64 {
		putSecrets(s, count, func(i int) *corev1.Secret {
			secret := helmRelease(i, size)
			// One in five is a token that kubectl has applied, which repeats its data in an annotation.
			if content := secret.Data["release"]; i%5 == 0 {
				secret.Type, secret.Data = corev1.SecretTypeServiceAccountToken, map[string][]byte{"token": content, "namespace": []byte(s.Name), "ca.crt": ca}
				secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: "app", corev1.LastAppliedConfigAnnotation: string(content)}
			}
			return secret
		})
		daemon := r.startOnSecrets(s, count)
		defer daemon.Kill()
		return liveHeap(t, daemon)
	}
	before, after := heapWith(smallSecret), heapWith(largeSecret)
	if t.Logf("With %d Secrets of %d bytes it holds %.1f MiB, and of %d bytes %.1f MiB", count, smallSecret, before/(1<<20), largeSecret, after/(1<<20)); after > before+tolerance {
		t.Error("The heap has grown with their size")
	}
}
