package certificates

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
)

func TestValidate(t *testing.T) {
	type request = x509.CertificateRequest
	node := pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}}
	names, addresses := []string{"a"}, []net.IP{net.IPv4(10, 0, 0, 1)}
	const client, server = "digital signature,client auth", "digital signature,server auth"
	for name, test := range map[string]struct {
		signer          string
		request         request
		usages, refusal string
	}{
		"a kubelet's client":         {KubeletClient, request{Subject: node}, client, ""},
		"with key encipherment":      {KubeletClient, request{Subject: node}, client + ",key encipherment", ""},
		"with a DNS name":            {KubeletClient, request{Subject: node, DNSNames: names}, client, "no subject alternative name"},
		"with a URI":                 {KubeletClient, request{Subject: node, URIs: []*url.URL{{}}}, client, "no subject alternative name"},
		"that would serve too":       {KubeletClient, request{Subject: node}, client + ",server auth", `cannot have "server auth"`},
		"with the synonym, signing":  {KubeletClient, request{Subject: node}, "signing,client auth", `must have "digital signature"`},
		"in a second group":          {KubeletClient, request{Subject: pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes", "system:masters"}}}, client, "only organization"},
		"under another name":         {KubeletClient, request{Subject: pkix.Name{CommonName: "admin", Organization: node.Organization}}, client, "common name"},
		"a kubelet's server":         {KubeletServing, request{Subject: node, DNSNames: names}, server, ""},
		"by address":                 {KubeletServing, request{Subject: node, IPAddresses: addresses}, server, ""},
		"with no name":               {KubeletServing, request{Subject: node}, server, "needs a DNS name"},
		"with an email address":      {KubeletServing, request{Subject: node, DNSNames: names, EmailAddresses: names}, server, "no email address"},
		"that would be a client too": {KubeletServing, request{Subject: node, DNSNames: names}, server + ",client auth", `cannot have "client auth"`},
		"any client":                 {APIServerClient, request{DNSNames: names}, "client auth", ""},
		"that is none":               {APIServerClient, request{}, "digital signature", `must have "client auth"`},
		"that would be a CA":         {APIServerClient, request{}, "client auth,cert sign", `cannot have "cert sign"`},
		"a legacy request":           {LegacyUnknown, request{}, "code signing", ""},
		"another's signer":           {"example.com/other", request{}, client, "not a built-in signer"},
	} {
		var usages []certificatesv1.KeyUsage
		for usage := range strings.SplitSeq(test.usages, ",") {
			usages = append(usages, certificatesv1.KeyUsage(usage))
		}
		err := Validate(test.signer, &test.request, usages)
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: want %q, have %v", name, test.refusal, err)
		}
	}
}

func TestParse(t *testing.T) {
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: "alice"}}, ed25519.NewKeyFromSeed(make([]byte, 32)))
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		kind, der string
		valid     bool
	}{
		"a request":             {"CERTIFICATE REQUEST", string(der), true},
		"another kind of block": {"CERTIFICATE", string(der), false},
		"one that is cut short": {"CERTIFICATE REQUEST", string(der[:40]), false},
		"an edited subject":     {"CERTIFICATE REQUEST", strings.Replace(string(der), "alice", "admin", 1), false},
	} {
		csr := &CSR{}
		csr.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: test.kind, Bytes: []byte(test.der)})
		if _, err := Parse(csr); (err == nil) != test.valid {
			t.Errorf("%s: %v", name, err)
		}
	}
}
