// Package cabundle decides which bundle pods get to verify the API server with.
package cabundle

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/pkg/internal/keyfile"
)

// Name and Key are where the bundle is published in each namespace.
const (
	Name = "kube-root-ca.crt"
	Key  = "ca.crt"
)

// choose returns the bundle to publish. One differing byte rewrites every
// namespace, and a wrong bundle cuts all pods off, so ours must follow from the published one.
func choose(ours, published string, chosen bool) (string, error) {
	ourCertificates, ourKeys, err := contents(ours)
	if err != nil {
		return "", fmt.Errorf("the CA bundle, from --root-ca-file or else the kubeconfig: %w", err)
	}
	if strings.Contains(ours, "PRIVATE KEY-----") {
		return "", errors.New(
			"the CA bundle, from --root-ca-file or else the kubeconfig, holds a private key, which every pod would get",
		)
	}
	if keyfile.HalfWritten(ours) {
		return "", errors.New("the CA bundle, from --root-ca-file or else the kubeconfig, has a PEM block that is not whole")
	}
	certificates, keys, err := contents(published)
	switch {
	case err != nil:
		return ours, nil //nolint:nilerr // nothing of use is published
	case certificates.Equal(ourCertificates):
		return published, nil
	case !chosen:
		return "", fmt.Errorf(
			"the kubeconfig's CA bundle is not the one in ConfigMap kube-system/%s: set --root-ca-file as it was for kube-controller-manager",
			Name,
		)
	case keys.Intersection(ourKeys).Len() == 0:
		return "", fmt.Errorf(
			"--root-ca-file shares no CA with ConfigMap kube-system/%s: keep the old CA in the file during a rotation, or delete that ConfigMap to publish it anyway",
			Name,
		)
	}
	return ours, nil
}

// delayBefore returns how long the file must have stayed the same before next replaces current. To add a CA harms
// nobody, but to lose one cuts pods off from each server that has a certificate of it.
func delayBefore(next, current string) time.Duration {
	kept, _, _ := contents(next) // what cannot be parsed has no certificates
	if certificates, _, _ := contents(current); !kept.IsSuperset(certificates) {
		return keyfile.RemovalDelay
	}
	return stableTime
}

// contents returns a bundle's certificates, and their keys, which outlast a renewal.
func contents(bundle string) (certificates, keys sets.Set[string], err error) {
	parsed, err := certutil.ParseCertsPEM([]byte(bundle))
	certificates, keys = sets.New[string](), sets.New[string]()
	for _, certificate := range parsed {
		certificates.Insert(string(certificate.Raw))
		keys.Insert(string(certificate.RawSubjectPublicKeyInfo))
	}
	return certificates, keys, err
}
