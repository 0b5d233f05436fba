package cleaner

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
)

func TestDeadline(t *testing.T) {
	type conditions = []certificatesv1.CertificateSigningRequestCondition
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(hours int) metav1.Time { return metav1.NewTime(created.Add(time.Duration(hours) * time.Hour)) }
	expiring := func(after time.Duration) []byte {
		key, template := ed25519.NewKeyFromSeed(make([]byte, 32)), &x509.Certificate{NotAfter: created.Add(after)}
		der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
		return encoded
	}
	approved := conditions{{Type: "Approved", LastUpdateTime: at(2)}}
	const never = -1
	for name, test := range map[string]struct {
		conditions  conditions
		certificate []byte
		want        time.Duration
	}{
		"pending":                     {nil, nil, 24 * time.Hour},
		"approved":                    {approved, nil, 26 * time.Hour},
		"issued":                      {approved, expiring(100 * time.Hour), 3 * time.Hour},
		"issued for ten minutes":      {approved, expiring(130 * time.Minute), 130 * time.Minute},
		"issued something unreadable": {approved, []byte("oops"), 3 * time.Hour},
		"denied":                      {conditions{{Type: "Denied", LastUpdateTime: at(2)}}, nil, 3 * time.Hour},
		"failed":                      {append(conditions{{Type: "Failed", LastUpdateTime: at(5)}}, approved...), nil, 6 * time.Hour},
		"denied at no time":           {conditions{{Type: "Denied"}}, nil, never},
		"only another's condition":    {conditions{{Type: "Queued", LastUpdateTime: at(2)}}, nil, never},
	} {
		csr := &certificates.CSR{Status: certificatesv1.CertificateSigningRequestStatus{Conditions: test.conditions, Certificate: test.certificate}}
		csr.CreationTimestamp = at(0)
		if have := Deadline(csr); have.IsZero() != (test.want == never) || !have.IsZero() && have.Sub(created) != test.want {
			t.Errorf("%s: want it after %s, have %s", name, test.want, have)
		}
	}
}
