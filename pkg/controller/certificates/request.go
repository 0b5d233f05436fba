// Package certificates holds the rules about CertificateSigningRequests that the controllers in its subpackages share.
package certificates

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	certificatesv1beta1 "k8s.io/api/certificates/v1beta1"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"
)

// QueueName is stock's, for the signer and the approver alike.
const QueueName = "certificate"

// The signers that are built into Kubernetes.
const (
	KubeletServing  = certificatesv1.KubeletServingSignerName
	KubeletClient   = certificatesv1.KubeAPIServerClientKubeletSignerName
	APIServerClient = certificatesv1.KubeAPIServerClientSignerName
	LegacyUnknown   = certificatesv1beta1.LegacyUnknownSignerName
)

// CSR is a CertificateSigningRequest.
type CSR = certificatesv1.CertificateSigningRequest

// Informer is the shared cache of CertificateSigningRequests.
type Informer = cache.TypedSharedIndexInformer[*CSR]

// Has reports whether csr has a condition. The API server lets Approved, Denied and Failed be only True.
func Has(csr *CSR, kind certificatesv1.RequestConditionType) bool {
	return slices.ContainsFunc(csr.Status.Conditions,
		func(condition certificatesv1.CertificateSigningRequestCondition) bool { return condition.Type == kind })
}

// Parse returns the PKCS #10 request in csr, once it has checked that the requester holds the key.
func Parse(csr *CSR) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil || block.Type != certutil.CertificateRequestBlockType {
		return nil, errors.New("spec.request holds no CERTIFICATE REQUEST in PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err == nil {
		err = request.CheckSignature()
	}
	if err != nil {
		return nil, fmt.Errorf("spec.request: %w", err)
	}
	return request, nil
}

// Validate says which of a built-in signer's rules a request breaks, or returns nil.
func Validate(signer string, request *x509.CertificateRequest, usages []certificatesv1.KeyUsage) error {
	hosts, others := len(request.DNSNames)+len(request.IPAddresses), len(request.EmailAddresses)+len(request.URIs)
	switch signer {
	case KubeletClient:
		if hosts+others > 0 {
			return errors.New("a kubelet's client certificate can have no subject alternative name")
		}
		return validateKubelet(request, usages, certificatesv1.UsageClientAuth)
	case KubeletServing:
		if hosts == 0 || others > 0 {
			return errors.New("a kubelet's serving certificate needs a DNS name or an IP address, " +
				"and can have no email address or URI")
		}
		return validateKubelet(request, usages, certificatesv1.UsageServerAuth)
	case APIServerClient:
		return validateUsages(usages, certificatesv1.UsageClientAuth)
	case LegacyUnknown:
		return nil
	}
	return fmt.Errorf("%q is not a built-in signer", signer)
}

func validateKubelet(
	request *x509.CertificateRequest, usages []certificatesv1.KeyUsage, purpose certificatesv1.KeyUsage,
) error {
	if !slices.Equal(request.Subject.Organization, []string{"system:nodes"}) {
		return errors.New("the subject's only organization must be system:nodes")
	}
	if !strings.HasPrefix(request.Subject.CommonName, "system:node:") {
		return errors.New("the subject's common name must begin with system:node: and go on with the Node's name")
	}
	return validateUsages(usages, certificatesv1.UsageDigitalSignature, purpose)
}

// validateUsages allows digital signature and key encipherment besides the required ones.
func validateUsages(usages []certificatesv1.KeyUsage, required ...certificatesv1.KeyUsage) error {
	for _, usage := range required {
		if !slices.Contains(usages, usage) {
			return fmt.Errorf("spec.usages must have %q", usage)
		}
	}
	for _, usage := range usages {
		optional := usage == certificatesv1.UsageDigitalSignature || usage == certificatesv1.UsageKeyEncipherment
		if !optional && !slices.Contains(required, usage) {
			return fmt.Errorf("spec.usages cannot have %q for this signer", usage)
		}
	}
	return nil
}
