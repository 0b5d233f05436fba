package clusterwide

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

type usages = []certificatesv1.KeyUsage

const (
	kubeletClient  = certificatesv1.KubeAPIServerClientKubeletSignerName
	kubeletServing = certificatesv1.KubeletServingSignerName
	anyClient      = certificatesv1.KubeAPIServerClientSignerName
	otherSigner    = "example.com/other"
)

var (
	requestKeys = sync.OnceValue(func() []crypto.Signer {
		rsaKey, rsaErr := rsa.GenerateKey(cryptorand.Reader, 2048)
		p256, p256Err := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
		p384, p384Err := ecdsa.GenerateKey(elliptic.P384(), cryptorand.Reader)
		utilruntime.Must(errors.Join(rsaErr, p256Err, p384Err))
		return []crypto.Signer{rsaKey, p256, p384, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
	})

	joiner     = rest.ImpersonationConfig{UserName: "system:bootstrap:abcdef", Groups: []string{"system:bootstrappers"}}
	stranger   = rest.ImpersonationConfig{UserName: "alice", UID: "1", Extra: map[string][]string{"groups": {"system:bootstrappers"}}}
	requesters = []rest.ImpersonationConfig{
		joiner, joiner, stranger,
		{UserName: "system:node:a", Groups: []string{"system:nodes"}},
		{UserName: "system:node:b", Groups: []string{"system:nodes"}},
		{UserName: "system:node:a"},
		{UserName: "system:node:a", Groups: []string{"system:bootstrappers"}},
	}

	// Some of these spoil a request, and others are left out of its certificate.
	requestEdits = []func(*x509.CertificateRequest){
		func(r *x509.CertificateRequest) { r.Subject.CommonName = "system:node:" },
		func(r *x509.CertificateRequest) { r.Subject.CommonName = "System:Node:a" },
		func(r *x509.CertificateRequest) { r.Subject.CommonName = "system:node:b" },
		func(r *x509.CertificateRequest) {
			r.Subject = pkix.Name{CommonName: "zoë", Organization: []string{"b", "a"}}
		},
		func(r *x509.CertificateRequest) { r.Subject.Organization = nil },
		func(r *x509.CertificateRequest) { r.Subject.Organization = []string{"system:nodes", "system:masters"} },
		func(r *x509.CertificateRequest) { r.Subject.Organization = []string{"system:nodes", "system:nodes"} },
		func(r *x509.CertificateRequest) {
			r.Subject.OrganizationalUnit, r.Subject.Country = []string{"unit"}, []string{"FR"}
		},
		func(r *x509.CertificateRequest) {
			r.Subject.ExtraNames = []pkix.AttributeTypeAndValue{
				{Type: []int{1, 2, 840, 113549, 1, 9, 1}, Value: "a@example.com"}, {Type: []int{1, 3, 6, 1, 4, 1, 57683, 2}, Value: "a-uid"},
			}
		},
		func(r *x509.CertificateRequest) {
			commonName := []int{2, 5, 4, 3}
			r.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{Type: commonName, Value: "admin"}, {Type: commonName, Value: "system:node:a"}}
		},
		func(r *x509.CertificateRequest) { r.DNSNames = nil },
		func(r *x509.CertificateRequest) { r.DNSNames = []string{"*.example.com", "kubernetes"} },
		func(r *x509.CertificateRequest) { r.IPAddresses = []net.IP{net.IPv4(10, 0, 0, 1), net.IPv6loopback} },
		func(r *x509.CertificateRequest) { r.EmailAddresses = []string{"a@example.com"} },
		func(r *x509.CertificateRequest) {
			r.URIs = []*url.URL{{Scheme: "spiffe", Host: "example.com", Path: "/a"}}
		},
		func(r *x509.CertificateRequest) {
			r.ExtraExtensions = []pkix.Extension{
				{Id: []int{2, 5, 29, 19}, Critical: true, Value: []byte{0x30, 3, 1, 1, 0xff}}, // CA:TRUE
				{Id: []int{2, 5, 29, 15}, Value: []byte{3, 2, 2, 4}},                          // signs certificates
				{Id: []int{1, 3, 6, 1, 4, 1, 32473, 1}, Value: []byte{5, 0}},
			}
		},
	}
)

// newRequestHistory ends each round with a request that both managers must answer, so that silence on the others counts.
func newRequestHistory(random *rand.Rand) (rounds [][]step) {
	for round := range 3 {
		var steps []step
		for i := range 25 {
			steps = append(steps, randomRequest(random, fmt.Sprint("$NS-", round, "-", i))...)
		}
		rounds = append(rounds, append(steps, create(fmt.Sprint(csrKind, "/$NS-witness-", round), objects.ClientCSR(kubeletClient))))
	}
	return rounds
}

// randomRequest makes a valid request, edits it a little, and may have an administrator decide on it.
func randomRequest(random *rand.Rand, name string) []step {
	spec := certificatesv1.CertificateSigningRequestSpec{
		SignerName:        harness.Pick(random, kubeletClient, kubeletClient, kubeletClient, kubeletServing, kubeletServing, anyClient, anyClient, otherSigner),
		Usages:            usages{"digital signature", "client auth"},
		ExpirationSeconds: harness.Pick(random, nil, nil, new(int32(600)), new(int32(8*3600-1)), new(int32(8*3600)), new(int32(48*3600)), new(int32(1<<31-1))),
	}
	template := &x509.CertificateRequest{Subject: objects.Kubelet}
	if spec.SignerName == kubeletServing {
		template.DNSNames, spec.Usages[1] = []string{"a"}, "server auth"
	}
	for range harness.Pick(random, 0, 1, 1, 2) {
		harness.Pick(random, requestEdits...)(template)
	}
	spec.Usages = append(spec.Usages[harness.Pick(random, 0, 0, 0, 0, 0, 0, 0, 1):], harness.Pick(random,
		nil, nil, nil, nil, nil, nil, usages{"key encipherment"}, usages{"key encipherment"}, usages{"key encipherment"},
		usages{"signing"}, usages{"cert sign"}, usages{"any"})...)
	key, requester := harness.Pick(random, requestKeys()...), harness.Pick(random, requesters...)
	spec.Request = objects.CertificateRequest(template, key)
	verdict := harness.Pick(random, "", "Approved", "Approved", "Approved", "Approved", "Denied")
	if spec.SignerName == kubeletClient && random.IntN(2) == 0 {
		verdict = ""
	} else if verdict != "" {
		requester = stranger // or the approver might be first
	}

	description := fmt.Sprintf("%s %v asks %s for %s: %s, names %v %v %v %v, %d extensions, a %T, %q, %d seconds",
		requester.UserName, requester.Groups, spec.SignerName, name, template.Subject, template.DNSNames, template.IPAddresses,
		template.EmailAddresses, template.URIs, len(template.ExtraExtensions), key, spec.Usages, ptr.Deref(spec.ExpirationSeconds, 0))
	// Admission refuses a client certificate for system:masters.
	steps := []step{unless(func(err error) bool {
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "system:masters")
	},
		step{Description: description, Apply: func(ctx context.Context, on side) error {
			config := rest.CopyConfig(on.Config)
			config.Impersonate = requester
			csr := &certificatesv1.CertificateSigningRequest{Spec: spec}
			csr.Name = strings.Replace(name, "$NS", on.Namespace, 1)
			_, err := certificatesclient.NewForConfigOrDie(config).CertificateSigningRequests().Create(ctx, csr, metav1.CreateOptions{})
			return err
		}})}
	if verdict != "" {
		steps = append(steps, unless(apierrors.IsNotFound, patch(csrKind+"/"+name, "status: {conditions: [{type: "+verdict+", status: 'True'}]}", "approval")))
	}
	return steps
}

func observeRequests(ctx context.Context, on side) (facts, error) {
	list, err := on.Client.CertificatesV1().CertificateSigningRequests().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := facts{}
	for _, csr := range list.Items {
		if !strings.HasPrefix(csr.Name, on.Namespace) {
			continue
		}
		var verdicts []string
		for _, c := range csr.Status.Conditions {
			verdicts = append(verdicts, fmt.Sprint(c.Type, "=", c.Status, " ", c.Reason))
		}
		due := len(verdicts) == 1 && strings.HasPrefix(verdicts[0], "Approved") && csr.Spec.SignerName != otherSigner
		if len(csr.Status.Certificate) == 0 && (due || strings.Contains(csr.Name, "witness")) {
			return nil, fmt.Errorf("%s has no answer", csr.Name)
		} else if len(csr.Status.Certificate) > 0 {
			fields, err := describeCertificate(csr.Status.Certificate, csr.CreationTimestamp.Time)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", csr.Name, err)
			}
			verdicts = append(verdicts, fields...)
		}
		all[csr.Name] = strings.Join(verdicts, "\n")
	}
	return all, nil
}

// describeCertificate gives every field. Of those that depend on chance or on the time, it gives their bounds.
func describeCertificate(encoded []byte, asked time.Time) ([]string, error) {
	block, rest := pem.Decode(encoded)
	certificate, parseErr := x509.ParseCertificate(block.Bytes)
	ca, caErr := certutil.CertsFromFile(env.CAFile())
	if err := errors.Join(parseErr, caErr); err != nil {
		return nil, err
	}
	signed := certificate.NotBefore.Add(5 * time.Minute)
	fields := []string{
		fmt.Sprintf("%s %v, followed by %q", block.Type, block.Headers, rest),
		fmt.Sprint("version ", certificate.Version, ", ", certificate.SignatureAlgorithm),
		fmt.Sprintf("subject %q, issuer %q", certificate.RawSubject, certificate.RawIssuer),
		fmt.Sprintf("key %x", sha256.Sum256(certificate.RawSubjectPublicKeyInfo)),
		fmt.Sprint("lasts ", certificate.NotAfter.Sub(certificate.NotBefore)),
		fmt.Sprint("backdated by five minutes: ", !signed.Before(asked) && signed.Sub(asked) < 2*time.Minute),
		fmt.Sprint("a serial of about 128 bits: ", certificate.SerialNumber.BitLen() > 88 && certificate.SerialNumber.BitLen() <= 128),
	}
	for _, extension := range certificate.Extensions {
		fields = append(fields, fmt.Sprintf("extension %s, critical %t: %x", extension.Id, extension.Critical, extension.Value))
	}
	return fields, certificate.CheckSignatureFrom(ca[0])
}
