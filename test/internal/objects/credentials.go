package objects

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	certutil "k8s.io/client-go/util/cert"
)

// Kubelet is the subject of a kubelet's certificates.
var Kubelet = pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}}

// CertificateRequest returns a request in PEM.
func CertificateRequest(template *x509.CertificateRequest, key crypto.Signer) []byte {
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	utilruntime.Must(err)
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateRequestBlockType, Bytes: der})
}

// ClientCSR returns the fields, in YAML, of a CertificateSigningRequest for Kubelet's client certificate.
func ClientCSR(signer string) string {
	request := CertificateRequest(&x509.CertificateRequest{Subject: Kubelet}, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	return fmt.Sprintf("spec: {signerName: %s, usages: [digital signature, client auth], request: %s}", signer, base64.StdEncoding.EncodeToString(request))
}

// TokenSecret returns the fields, in YAML, of a Secret that asks for an account's token. data is the inside of a map.
func TokenSecret(account, data string) string {
	return fmt.Sprintf("{type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: %s}}, stringData: {%s}}", account, data)
}

// BootstrapToken returns the fields, in YAML, of a bootstrap token's Secret that signs. more is the inside of a map.
func BootstrapToken(id, secret, more string) string {
	return fmt.Sprintf("{type: bootstrap.kubernetes.io/token, stringData: {token-id: '%s', token-secret: '%s', usage-bootstrap-signing: 'true', %s}}", id, secret, more)
}
