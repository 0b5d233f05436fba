package signer

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"strings"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
)

func TestDue(t *testing.T) {
	for state, want := range map[string]bool{"Approved": true, "": false, "Denied": false, "Approved Denied": false, "Approved Failed": false, "Approved issued": false} {
		csr := &certificates.CSR{}
		for word := range strings.FieldsSeq(state) {
			if word == "issued" {
				csr.Status.Certificate = []byte("a")
			} else {
				csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{Type: certificatesv1.RequestConditionType(word)})
			}
		}
		if Due(csr) != want {
			t.Errorf("%q: want %t", state, want)
		}
	}
}

func TestTemplateTakesOnlyWhatWasValidated(t *testing.T) {
	extensions := []pkix.Extension{{Id: []int{2, 5, 29, 19}, Value: []byte{0x30, 3, 1, 1, 0xff}}} // CA:TRUE
	request := &x509.CertificateRequest{RawSubject: []byte("raw"), Extensions: extensions, ExtraExtensions: extensions}
	template, err := templateFor(request, []certificatesv1.KeyUsage{"s/mime", "signing", "email protection", "server auth", "key encipherment"})
	if err != nil {
		t.Fatal(err)
	}
	if template.IsCA || !template.BasicConstraintsValid || template.RawSubject != nil || template.ExtraExtensions != nil ||
		template.KeyUsage != x509.KeyUsageDigitalSignature|x509.KeyUsageKeyEncipherment ||
		!slices.Equal(template.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageEmailProtection}) {
		t.Errorf("The template is %+v", template)
	}
	if _, err := templateFor(request, []certificatesv1.KeyUsage{"everything"}); err == nil {
		t.Error("It takes an unknown usage")
	}
}

func TestValidity(t *testing.T) {
	const day, refused = 24 * time.Hour, 0
	now := time.Now()
	for name, test := range map[string]struct {
		requested             *int32
		longest, caLeft, want time.Duration
	}{
		"the flag":              {nil, day, 9 * day, day - 5*time.Minute},
		"a short flag":          {nil, time.Hour, day, time.Hour},
		"a shorter request":     {new(int32(3600)), day, 9 * day, time.Hour},
		"eight hours":           {new(int32(8 * 3600)), day, 9 * day, 8*time.Hour - 5*time.Minute},
		"a longer request":      {new(int32(1<<31 - 1)), time.Hour, day, time.Hour},
		"too short a request":   {new(int32(1)), day, 9 * day, 10 * time.Minute},
		"a CA that ends sooner": {nil, day, time.Hour, time.Hour},
		"a CA that has expired": {nil, day, 0, refused},
	} {
		notBefore, notAfter, err := validity(test.requested, test.longest, now, now.Add(test.caLeft))
		if (err != nil) != (test.want == refused) || err == nil && (now.Sub(notBefore) != 5*time.Minute || notAfter.Sub(now) != test.want) {
			t.Errorf("%s: it is valid from %s to %s (%v)", name, notBefore.Sub(now), notAfter.Sub(now), err)
		}
	}
}
