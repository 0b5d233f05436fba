package contract

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	publisher "github.com/reeve-k8s/reeve/pkg/controller/certificates/clustertrustbundlepublisher"
	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// addGatedCredentials adds the scenarios that need a release with PodCertificateRequests and ClusterTrustBundles.
func addGatedCredentials(ctx context.Context) error {
	if served, err := env.AtLeast(37); !served {
		return err
	}
	ca, readErr := os.ReadFile(env.CAFile())
	stranger, signErr := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "stranger"}, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err := errors.Join(readErr, signErr); err != nil {
		return err
	}
	wrong, encodeErr := certutil.EncodeCertificates(stranger)
	scenarios = append(scenarios, podCertificateRequestCleaner(), trustBundlePublisher(string(ca), string(wrong)))
	_, err := env.Client.CertificatesV1().ClusterTrustBundles().Create(ctx, &certificatesv1.ClusterTrustBundle{
		ObjectMeta: metav1.ObjectMeta{Name: publisher.Name(string(ca))},
		Spec:       certificatesv1.ClusterTrustBundleSpec{SignerName: publisher.Signer, TrustBundle: string(ca)},
	}, metav1.CreateOptions{})
	return errors.Join(encodeErr, err)
}

func podCertificateRequestCleaner() contract.Scenario {
	const life = 15 * time.Minute
	return contract.Scenario{
		Controller: "podcertificaterequest-cleaner-controller",
		NoTakeover: true, // stock looks every five minutes
		Kinds:      []string{"PodCertificateRequest"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.AddPodCertificateRequest("recent", 0)
				s.AddPodCertificateRequest("old", time.Hour)
			},
			Want: contract.Want{"PodCertificateRequest/old": harness.Absent},
		}, {
			Do:   func(s contract.Space) { s.AddPodCertificateRequest("due", life) },
			Want: contract.Want{"PodCertificateRequest {.metadata.name}": "recent"},
		}},
		Invariants: map[string]contract.Invariant{
			"a request is kept for 15 minutes": contract.OnWrite(func(_ contract.State, old, current *certificatesv1.PodCertificateRequest) error {
				if current == nil && time.Since(old.CreationTimestamp.Time) < life {
					return fmt.Errorf("it was made at %s", old.CreationTimestamp)
				}
				return nil
			}),
		},
	}
}

func trustBundlePublisher(ca, wrong string) contract.Scenario {
	const stray = "ClusterTrustBundle/kubernetes.io:kube-apiserver-serving:$NS"
	bundle := "ClusterTrustBundle/" + publisher.Name(ca)
	spec := fmt.Sprintf("spec: {signerName: %s, trustBundle: %q}", publisher.Signer, wrong)
	want := contract.Want{bundle + " {.spec.trustBundle}": regexp.QuoteMeta(ca), stray: harness.Absent}
	return contract.Scenario{
		Controller: "kube-apiserver-serving-clustertrustbundle-publisher-controller",
		Kinds:      []string{"ClusterTrustBundle"},
		Shared:     bundle,
		Steps: []contract.Step{
			{Do: func(s contract.Space) { s.Patch(bundle, spec) }, Want: want},
			{Do: func(s contract.Space) { s.Create(stray, spec); s.Patch(bundle, spec) }, Want: want},
		},
		Invariants: map[string]contract.Invariant{
			"the cluster's bundle stays": contract.OnWrite(func(_ contract.State, old, current *certificatesv1.ClusterTrustBundle) error {
				if current == nil && old.Name == publisher.Name(ca) {
					return errors.New("it is deleted")
				}
				return nil
			}),
		},
	}
}
