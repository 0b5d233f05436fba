package approver

import (
	"crypto/ed25519"
	"crypto/x509/pkix"
	"slices"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
)

func TestReviews(t *testing.T) {
	request, err := certutil.MakeCSR(ed25519.NewKeyFromSeed(make([]byte, 32)), &pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	with := func(kind certificatesv1.RequestConditionType) func(*certificates.CSR) {
		return func(csr *certificates.CSR) {
			csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: kind}}
		}
	}
	for name, test := range map[string]struct {
		edit func(*certificates.CSR)
		want string
	}{
		"a machine that joins":  {func(*certificates.CSR) {}, "nodeclient"},
		"a renewal":             {func(csr *certificates.CSR) { csr.Spec.Username = "system:node:a" }, "selfnodeclient nodeclient"},
		"another Node's":        {func(csr *certificates.CSR) { csr.Spec.Username = "system:node:b" }, "nodeclient"},
		"a serving certificate": {func(csr *certificates.CSR) { csr.Spec.SignerName = certificates.KubeletServing }, ""},
		"any client's":          {func(csr *certificates.CSR) { csr.Spec.SignerName = certificates.APIServerClient }, ""},
		"a further usage":       {func(csr *certificates.CSR) { csr.Spec.Usages = append(csr.Spec.Usages, "server auth") }, ""},
		"no request":            {func(csr *certificates.CSR) { csr.Spec.Request = nil }, ""},
		"approved":              {with(certificatesv1.CertificateApproved), ""},
		"denied":                {with(certificatesv1.CertificateDenied), ""},
		"issued":                {func(csr *certificates.CSR) { csr.Status.Certificate = []byte("a") }, ""},
	} {
		csr := &certificates.CSR{Spec: certificatesv1.CertificateSigningRequestSpec{
			SignerName: certificates.KubeletClient, Request: request, Usages: []certificatesv1.KeyUsage{"digital signature", "client auth"},
			Username: "system:bootstrap:abcdef", UID: "1", Groups: []string{"system:bootstrappers"}, Extra: map[string]certificatesv1.ExtraValue{"scope": {"a"}},
		}}
		test.edit(csr)
		var have []string
		for _, review := range Reviews(csr) {
			have = append(have, review.ResourceAttributes.Subresource)
			if review.User != csr.Spec.Username || review.UID != "1" || !slices.Equal(review.Groups, csr.Spec.Groups) || len(review.Extra["scope"]) != 1 {
				t.Errorf("%s: it asks about %+v", name, review)
			}
		}
		if strings.Join(have, " ") != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}
