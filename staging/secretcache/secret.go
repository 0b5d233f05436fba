// Package secretcache caches what controllers need to know of token Secrets, which is none of their data.
package secretcache

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"
)

// The labels that record the use of a legacy token. Each holds a date.
const (
	LastUsedLabel     = "kubernetes.io/legacy-token-last-used"
	InvalidSinceLabel = "kubernetes.io/legacy-token-invalid-since"
)

// Informer is a shared cache of compact Secrets.
type Informer = cache.TypedSharedIndexInformer[*Secret]

// Secret is the compact form of a Secret. Of the metadata it keeps the name, namespace, UID, resource version,
// creation and deletion time, and the two labels above.
type Secret struct {
	metav1.ObjectMeta

	// AccountName and AccountUID are from a service account token's annotations.
	AccountName string
	AccountUID  types.UID
	// HasToken and HasNamespace are whether those keys are filled in.
	HasToken, HasNamespace bool
	// CA is the BundleDigest of ca.crt.
	CA [sha256.Size]byte

	// Expires is when a bootstrap token does. It is zero for never, and long past if it cannot be parsed.
	Expires time.Time
}

// Compact returns the compact form of secret.
func Compact(secret *corev1.Secret) *Secret {
	compact := &Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:              secret.Name,
			Namespace:         secret.Namespace,
			UID:               secret.UID,
			ResourceVersion:   secret.ResourceVersion,
			CreationTimestamp: secret.CreationTimestamp,
			DeletionTimestamp: secret.DeletionTimestamp,
		},
		AccountName:  secret.Annotations[corev1.ServiceAccountNameKey],
		AccountUID:   types.UID(secret.Annotations[corev1.ServiceAccountUIDKey]),
		HasToken:     len(secret.Data[corev1.ServiceAccountTokenKey]) > 0,
		HasNamespace: len(secret.Data[corev1.ServiceAccountNamespaceKey]) > 0,
		CA:           BundleDigest(secret.Data[corev1.ServiceAccountRootCAKey]),
	}
	for _, key := range []string{LastUsedLabel, InvalidSinceLabel} {
		if value, found := secret.Labels[key]; found {
			metav1.SetMetaDataLabel(&compact.ObjectMeta, key, value)
		}
	}
	if text := secret.Data["expiration"]; len(text) > 0 {
		var err error
		if compact.Expires, err = time.Parse(time.RFC3339, string(text)); err != nil || compact.Expires.IsZero() {
			compact.Expires = time.Unix(0, 0)
		}
	}
	return compact
}

// BundleDigest is the same for PEM bundles that hold the same certificates, and zero for one that holds none.
func BundleDigest(bundle []byte) [sha256.Size]byte {
	certificates, err := certutil.ParseCertsPEM(bundle)
	if err != nil {
		return [sha256.Size]byte{}
	}
	encoded := make([][]byte, len(certificates))
	for i, certificate := range certificates {
		encoded[i] = certificate.Raw
	}
	slices.SortFunc(encoded, bytes.Compare)
	return sha256.Sum256(bytes.Join(slices.CompactFunc(encoded, bytes.Equal), nil))
}

// BelongsTo reports whether a service account token is for this account, which may be nil.
func (s *Secret) BelongsTo(account *corev1.ServiceAccount) bool {
	return account != nil && s.AccountName == account.Name && (s.AccountUID == "" || s.AccountUID == account.UID)
}

// Expired reports whether a bootstrap token has expired.
func (s *Secret) Expired(now time.Time) bool { return !s.Expires.IsZero() && !now.Before(s.Expires) }

// GetObjectKind implements runtime.Object.
func (*Secret) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object.
func (s *Secret) DeepCopyObject() runtime.Object {
	clone := *s
	s.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}

// Transform compacts the Secrets that go into a cache.
func Transform(obj any) (any, error) {
	if secret, whole := obj.(*corev1.Secret); whole {
		return Compact(secret), nil
	}
	return obj, nil
}
