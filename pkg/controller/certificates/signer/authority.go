package signer

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"math/big"
	"os"

	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/pkg/internal/keyfile"
)

// KeyPair names the files of a CA.
type KeyPair struct {
	CertFile, KeyFile string
}

type authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// loader returns a load that does not go back on a renewal while the file may still be written. A bundle that ends
// before the renewed certificate looks whole, and would shorten the life of each certificate that is issued meanwhile.
func (p KeyPair) loader() func() (authority, error) {
	var last *x509.Certificate
	return func() (authority, error) {
		ca, err := p.load()
		if err != nil {
			return authority{}, err
		}
		if last != nil && renews(last, ca.certificate) && keyfile.JustWritten(p.CertFile) {
			return authority{}, fmt.Errorf("%s has lost the renewed certificate, so it must stay the same for %s",
				p.CertFile, keyfile.RemovalDelay)
		}
		last = ca.certificate
		return ca, nil
	}
}

func renews(renewed, old *x509.Certificate) bool {
	return bytes.Equal(renewed.RawSubjectPublicKeyInfo, old.RawSubjectPublicKeyInfo) &&
		renewed.NotAfter.After(old.NotAfter)
}

// load takes the certificate that matches the key, so the file may be a bundle. Of several it takes the last to expire.
func (p KeyPair) load() (authority, error) {
	key, err := keyfile.ReadKey(p.KeyFile)
	if err != nil {
		return authority{}, err
	}
	content, err := os.ReadFile(p.CertFile)
	if err != nil {
		return authority{}, err
	}
	bundle, err := certutil.ParseCertsPEM(content)
	if err != nil {
		return authority{}, fmt.Errorf("reading %s: %w", p.CertFile, err)
	} else if keyfile.HalfWritten(string(content)) { // the part that is missing may be the renewed certificate
		return authority{}, fmt.Errorf("%s has a PEM block that is not whole", p.CertFile)
	}
	ca := authority{key: key}
	public, _ := key.Public().(interface{ Equal(crypto.PublicKey) bool }) // each of the standard library's keys has it
	for _, candidate := range bundle {
		if public.Equal(candidate.PublicKey) && (ca.certificate == nil || candidate.NotAfter.After(ca.certificate.NotAfter)) {
			ca.certificate = candidate
		}
	}
	if ca.certificate == nil {
		return authority{}, fmt.Errorf("no certificate in %s is for the key in %s", p.CertFile, p.KeyFile)
	}
	return ca, nil
}

// sign gives template a serial number of 128 random bits, and returns the certificate in PEM.
func (a authority) sign(template *x509.Certificate) ([]byte, error) {
	var serial [16]byte
	_, _ = rand.Read(serial[:]) // it never fails
	template.SerialNumber = new(big.Int).SetBytes(serial[:])
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, template.PublicKey, a.key)
	if err != nil {
		return nil, err
	}
	return certutil.EncodeCertificates(&x509.Certificate{Raw: der})
}
