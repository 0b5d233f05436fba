package approver

import (
	"crypto/ed25519"
	"crypto/x509/pkix"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	certificatesinformers "k8s.io/client-go/informers/certificates/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
)

// The cases take hours, so the clock and the API server are fakes.
func TestARefusedRequestIsReviewedEverMoreSeldom(t *testing.T) {
	request, err := certutil.MakeCSR(ed25519.NewKeyFromSeed(make([]byte, 32)), &pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		boundAfter, approvedWithin time.Duration
		mostReviews                int32
	}{{time.Minute, 15 * time.Second, 30}, {time.Hour, 15 * time.Minute, 50}, {20 * time.Hour, 15 * time.Minute, 125}} {
		synctest.Test(t, func(t *testing.T) {
			client := fake.NewSimpleClientset(&certificates.CSR{
				ObjectMeta: metav1.ObjectMeta{Name: "a", CreationTimestamp: metav1.Now()},
				Spec: certificatesv1.CertificateSigningRequestSpec{
					SignerName: certificates.KubeletClient, Request: request, Usages: []certificatesv1.KeyUsage{"digital signature", "client auth"},
				},
			})
			var bound, approved atomic.Bool
			var reviews atomic.Int32
			client.PrependReactor("create", "subjectaccessreviews", func(clienttesting.Action) (bool, runtime.Object, error) {
				reviews.Add(1)
				return true, &authorizationv1.SubjectAccessReview{Status: authorizationv1.SubjectAccessReviewStatus{Allowed: bound.Load()}}, nil
			})
			client.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
				approved.Store(true)
				return true, nil, nil
			})
			requests := certificatesinformers.NewTypedCertificateSigningRequestInformer(client, 0, nil)
			go requests.RunWithContext(t.Context())
			go func() { _ = New(Config{Client: client, Requests: requests}).Run(t.Context()) }()

			if <-time.After(test.boundAfter); approved.Load() || reviews.Load() > test.mostReviews {
				t.Errorf("In %s without a binding it has sent %d reviews, and approved: %t", test.boundAfter, reviews.Load(), approved.Load())
			}
			bound.Store(true)
			if <-time.After(test.approvedWithin); !approved.Load() {
				t.Errorf("A binding after %s has no effect within %s", test.boundAfter, test.approvedWithin)
			}
		})
	}
}
