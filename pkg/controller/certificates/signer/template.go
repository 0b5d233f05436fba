package signer

import (
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
)

const (
	// backdating allows for clocks that are behind.
	backdating = 5 * time.Minute
	// From longLived on, the backdating counts towards the lifetime.
	longLived        = 8 * time.Hour
	shortestLifetime = 10 * time.Minute
)

var (
	keyUsages = map[certificatesv1.KeyUsage]x509.KeyUsage{
		certificatesv1.UsageCertSign:          x509.KeyUsageCertSign,
		certificatesv1.UsageContentCommitment: x509.KeyUsageContentCommitment,
		certificatesv1.UsageCRLSign:           x509.KeyUsageCRLSign,
		certificatesv1.UsageDataEncipherment:  x509.KeyUsageDataEncipherment,
		certificatesv1.UsageDecipherOnly:      x509.KeyUsageDecipherOnly,
		certificatesv1.UsageDigitalSignature:  x509.KeyUsageDigitalSignature,
		certificatesv1.UsageEncipherOnly:      x509.KeyUsageEncipherOnly,
		certificatesv1.UsageKeyAgreement:      x509.KeyUsageKeyAgreement,
		certificatesv1.UsageKeyEncipherment:   x509.KeyUsageKeyEncipherment,
		certificatesv1.UsageSigning:           x509.KeyUsageDigitalSignature,
	}
	extendedKeyUsages = map[certificatesv1.KeyUsage]x509.ExtKeyUsage{
		certificatesv1.UsageAny:             x509.ExtKeyUsageAny,
		certificatesv1.UsageClientAuth:      x509.ExtKeyUsageClientAuth,
		certificatesv1.UsageCodeSigning:     x509.ExtKeyUsageCodeSigning,
		certificatesv1.UsageEmailProtection: x509.ExtKeyUsageEmailProtection,
		certificatesv1.UsageIPsecEndSystem:  x509.ExtKeyUsageIPSECEndSystem,
		certificatesv1.UsageIPsecTunnel:     x509.ExtKeyUsageIPSECTunnel,
		certificatesv1.UsageIPsecUser:       x509.ExtKeyUsageIPSECUser,
		certificatesv1.UsageMicrosoftSGC:    x509.ExtKeyUsageMicrosoftServerGatedCrypto,
		certificatesv1.UsageNetscapeSGC:     x509.ExtKeyUsageNetscapeServerGatedCrypto,
		certificatesv1.UsageOCSPSigning:     x509.ExtKeyUsageOCSPSigning,
		certificatesv1.UsageServerAuth:      x509.ExtKeyUsageServerAuth,
		certificatesv1.UsageSMIME:           x509.ExtKeyUsageEmailProtection,
		certificatesv1.UsageTimestamping:    x509.ExtKeyUsageTimeStamping,
	}
)

// Due reports whether a request waits for its signer.
func Due(csr *certificates.CSR) bool {
	return len(csr.Status.Certificate) == 0 && certificates.Has(csr, certificatesv1.CertificateApproved) &&
		!certificates.Has(csr, certificatesv1.CertificateDenied) && !certificates.Has(csr, certificatesv1.CertificateFailed)
}

// templateFor takes from a request only what its signer has validated: the parsed subject and not its bytes,
// and no extension.
func templateFor(request *x509.CertificateRequest, usages []certificatesv1.KeyUsage) (*x509.Certificate, error) {
	template := &x509.Certificate{
		PublicKey:             request.PublicKey,
		Subject:               request.Subject,
		DNSNames:              request.DNSNames,
		IPAddresses:           request.IPAddresses,
		EmailAddresses:        request.EmailAddresses,
		URIs:                  request.URIs,
		BasicConstraintsValid: true, // so that it says CA:FALSE
	}
	for _, usage := range usages {
		if bit, known := keyUsages[usage]; known {
			template.KeyUsage |= bit
		} else if extended, known := extendedKeyUsages[usage]; known {
			template.ExtKeyUsage = append(template.ExtKeyUsage, extended)
		} else {
			return nil, fmt.Errorf("spec.usages has the unknown usage %q", usage)
		}
	}
	slices.Sort(template.ExtKeyUsage)
	template.ExtKeyUsage = slices.Compact(template.ExtKeyUsage)
	return template, nil
}

// validity returns when a certificate that is signed now begins and ends.
func validity(
	requestedSeconds *int32, longest time.Duration, now, caExpires time.Time,
) (notBefore, notAfter time.Time, err error) {
	if !now.Before(caExpires) {
		return notBefore, notAfter, fmt.Errorf("the CA expired at %s", caExpires.UTC().Format(time.RFC3339))
	}
	lifetime := longest
	if requestedSeconds != nil {
		if requested := time.Duration(*requestedSeconds) * time.Second; requested <= longest {
			lifetime = max(requested, shortestLifetime)
		}
	}
	if lifetime >= longLived {
		lifetime -= backdating
	}
	if notAfter = now.Add(lifetime); notAfter.After(caExpires) {
		notAfter = caExpires
	}
	return now.Add(-backdating), notAfter, nil
}
