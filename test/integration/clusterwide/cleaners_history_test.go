package clusterwide

import (
	"context"
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	noCleanUpPeriod = "--legacy-service-account-token-clean-up-period=1ms"
	podRequestKind  = "PodCertificateRequest"
)

// newCleanerHistory has one round, since stock's cleaners remember nothing and each round would need a restart.
// Each kind has a witness, which both managers must delete.
func (etcd etcdClients) newCleanerHistory(random *rand.Rand) [][]step {
	steps := legacyTokens(random)
	if newerRelease {
		for i := range 40 {
			age := harness.Pick(random, time.Minute, 23*time.Hour, 25*time.Hour)
			steps = append(steps, etcd.storeRequest(csrKind, fmt.Sprint(i), age, randomRequestStatus(random)))
		}
		for i := range 8 {
			age := harness.Pick(random, 0, 10*time.Minute, 16*time.Minute, time.Hour)
			steps = append(steps, etcd.storeRequest(podRequestKind, fmt.Sprint(i), age, "{}"))
		}
		steps = append(
			steps,
			etcd.storeRequest(
				csrKind,
				"witness",
				48*time.Hour,
				"{}",
			),
			etcd.storeRequest(podRequestKind, "witness", time.Hour, "{}"),
		)
	}
	return [][]step{steps}
}

func legacyTokens(random *rand.Rand) []step {
	const lastUsed, invalidSince = "kubernetes.io/legacy-token-last-used", "kubernetes.io/legacy-token-invalid-since"
	token := func(name, account, labels string) step {
		return create(
			"Secret/"+name,
			strings.Replace(objects.TokenSecret(account, ""), "metadata: {", "metadata: {labels: {"+labels+"}, ", 1),
		)
	}
	label := func(key string) []string {
		return harness.Pick(random, nil, nil, []string{key + ": '2020-01-01'"}, []string{key + ": '2020-01-01'"},
			[]string{key + ": '2999-01-01'"}, []string{key + ": someday"})
	}
	var pods, tokens []step
	listed := []string{"{name: witness}"}
	for i := range 24 {
		name := fmt.Sprint("t", i)
		if random.IntN(6) > 0 {
			listed = append(listed, "{name: "+name+"}")
		}
		if random.IntN(4) == 0 {
			pods = append(pods, create("Pod/"+name, fmt.Sprintf(harness.Pick(random,
				"spec: {containers: [{name: a, image: a}], imagePullSecrets: [{name: %s}]}",
				"spec: {containers: [{name: a, image: a}], volumes: [{name: a, projected: {sources: [{secret: {name: %s}}]}}]}",
				"spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: %s}}]}]}",
				"spec: {containers: [{name: a, image: a, envFrom: [{configMapRef: {name: %s}}]}]}"), name)))
		}
		account := harness.Pick(
			random,
			"a",
			"a",
			"a",
			"a",
			"a",
			"a",
			"missing",
			"a, kubernetes.io/service-account.uid: earlier",
		)
		tokens = append(tokens, token(name, account, strings.Join(slices.Concat(label(lastUsed), label(invalidSince)), ", ")))
	}
	return slices.Concat([]step{
		patch("ConfigMap/kube-system/kube-apiserver-legacy-service-account-token-tracking", "data: {since: '2020-01-01'}"),
		create("ServiceAccount/a", "secrets: ["+strings.Join(listed, ", ")+"]"),
	}, pods, tokens, []step{token("witness", "a", invalidSince+": '2020-01-01'")})
}

// randomRequestStatus returns JSON. No deadline in it is within half an hour.
func randomRequestStatus(random *rand.Rand) string {
	var status certificatesv1.CertificateSigningRequestStatus
	for kind := range strings.FieldsSeq(harness.Pick(random, "", "Approved", "Approved", "Approved", "Denied", "Approved Failed", "Other")) {
		condition := certificatesv1.CertificateSigningRequestCondition{
			Type:   certificatesv1.RequestConditionType(kind),
			Status: "True",
		}
		if age := harness.Pick(random, 0, time.Minute, 30*time.Minute, 90*time.Minute, 23*time.Hour, 25*time.Hour); age > 0 {
			condition.LastUpdateTime = metav1.NewTime(time.Now().Add(-age))
		}
		status.Conditions = append(status.Conditions, condition)
	}
	expired, valid := certificateFor(-time.Hour), certificateFor(time.Hour)
	status.Certificate = harness.Pick(
		random,
		nil,
		nil,
		nil,
		expired,
		valid,
		slices.Concat(valid, expired),
		[]byte("no PEM"),
	)
	return asJSON(status)
}

func certificateFor(life time.Duration) []byte {
	key, template := ed25519.NewKeyFromSeed(
		make([]byte, ed25519.SeedSize),
	), &x509.Certificate{
		NotAfter: time.Now().Add(life),
	}
	der, err := x509.CreateCertificate(cryptorand.Reader, template, template, key.Public(), key)
	utilruntime.Must(err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// storeRequest writes to etcd, since the API server lets nobody choose an object's age.
func (etcd etcdClients) storeRequest(kind, id string, age time.Duration, status string) step {
	description := fmt.Sprintf("store %s/$NS-%s, %s old, with the status %s", kind, id, age, status)
	return step{Description: description, Apply: func(ctx context.Context, on side) error {
		metadata := metav1.ObjectMeta{
			Name: on.Namespace + "-" + id, UID: uuid.NewUUID(), CreationTimestamp: metav1.NewTime(time.Now().Add(-age)),
		}
		key := "/registry/" + harness.ResourceOf(kind).Resource + "/"
		if kind == podRequestKind {
			metadata.Namespace, key = on.Namespace, key+on.Namespace+"/"
		}
		_, err := etcd[on.Cluster].Put(ctx, key+metadata.Name, fmt.Sprintf(
			`{"apiVersion": "certificates.k8s.io/v1", "kind": %q, "metadata": %s, "status": %s}`,
			kind,
			asJSON(metadata),
			status,
		))
		return err
	}}
}

// restartingCleaners returns a Nudge that starts stock's cleaners, which look at their start and then not for minutes or hours.
// Those of requests do not wait for their caches. So they start late and, if that was still too early, once more.
func restartingCleaners(cleaners []string) func(context.Context, side) error {
	const retryAfter = 20 * time.Second
	var process *cluster.Process
	var started time.Time
	return func(ctx context.Context, stock side) error {
		return cluster.Await(ctx, 2*harness.Timeout, func(ctx context.Context) error {
			_, unanswered := observeCleaners(ctx, stock)
			if unanswered == nil || time.Since(started) < retryAfter {
				return unanswered
			} else if process != nil {
				process.Kill()
			}
			var err error
			if process, err = startOnly(stock.Cluster, cleaners, noCleanUpPeriod, "--controller-start-interval=3s"); err != nil {
				return err
			}
			started = time.Now()
			return unanswered
		})
	}
}

func observeCleaners(ctx context.Context, on side) (facts, error) {
	all, kinds := facts{}, []string{"Secret"}
	if newerRelease {
		kinds = append(kinds, csrKind, podRequestKind)
	}
	for _, kind := range kinds {
		client, _, _ := locate(on, kind)
		list, err := client.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			name := kind + "/" + object.GetName()
			if kind == csrKind && !strings.HasPrefix(object.GetName(), on.Namespace) {
				continue
			} else if strings.HasSuffix(name, "witness") {
				return nil, fmt.Errorf("%s has no answer", name)
			}
			all[name] = fmt.Sprint(object.GetLabels())
		}
	}
	return all, nil
}
