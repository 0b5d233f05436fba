package secretcache

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
)

func TestNothingOfASecretsDataIsKept(t *testing.T) {
	const private = "hunter2"
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Annotations:   map[string]string{corev1.LastAppliedConfigAnnotation: private, corev1.ServiceAccountNameKey: "app"},
			Labels:        map[string]string{"other": private, LastUsedLabel: "2030-01-01"},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: private}},
		},
		Data: map[string][]byte{},
	}
	for key := range strings.FieldsSeq("token namespace ca.crt token-id token-secret expiration") {
		secret.Data[key] = []byte(private)
	}
	kept, _ := Transform(secret)
	compact := kept.(*Secret)
	text := fmt.Sprintf("%#v", *compact)
	if asBytes := strings.Trim(fmt.Sprintf("%#v", []byte(private)), "[]byte{}"); strings.Contains(text, private) || strings.Contains(text, asBytes) ||
		compact.AccountName != "app" || !compact.HasToken || !compact.HasNamespace || compact.Labels[LastUsedLabel] == "" {
		t.Errorf("The cache holds %s", text)
	}
}

func TestExpired(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for expiration, want := range map[string]bool{
		"": false, "2030-01-01T00:00:01Z": false, "2030-01-01T00:00:00Z": true, "0001-01-01T00:00:00Z": true, "2031-01-01": true,
	} {
		if Compact(&corev1.Secret{Data: map[string][]byte{"expiration": []byte(expiration)}}).Expired(now) != want {
			t.Errorf("%q: want %t", expiration, want)
		}
	}
}

func TestBundleDigest(t *testing.T) {
	authority := func(name string) string {
		ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, ed25519.NewKeyFromSeed(make([]byte, 32)))
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := certutil.EncodeCertificates(ca)
		return string(encoded)
	}
	a, b := authority("a"), authority("b")
	for bundle, same := range map[string]bool{b + a: true, "# A comment\n" + a + b + a: true, strings.ReplaceAll(a+b, "\n", "\r\n"): true, a: false, "": false} {
		if (BundleDigest([]byte(bundle)) == BundleDigest([]byte(a+b))) != same {
			t.Errorf("Want it the same: %t\n%s", same, bundle)
		}
	}
}
