package signer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newCA(t *testing.T, name string, seed byte, notAfter time.Time) (certificate, key string) {
	t.Helper()
	private := ed25519.NewKeyFromSeed(append(make([]byte, 31), seed))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: notAfter}
	ca, caErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	der, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(caErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return string(
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca}),
		), string(
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}),
		)
}

func TestLoad(t *testing.T) {
	old, key := newCA(t, "old", 1, time.Now())
	renewed, _ := newCA(t, "renewed", 1, time.Now().Add(time.Hour))
	other, _ := newCA(t, "other", 2, time.Now().Add(2*time.Hour))
	windows := strings.NewReplacer("\n", "\r\n").Replace
	for name, test := range map[string]struct{ certificates, key, want string }{
		"a pair":                     {old, key, "old"},
		"Windows line ends":          {windows(old), windows(key), "old"},
		"a bundle":                   {other + old, key, "old"},
		"a renewal":                  {old + renewed + old, key, "renewed"},
		"both in each file":          {old + key, old + key, "old"},
		"another's key":              {other, key, "no certificate in"},
		"a half-written key":         {old, key[:len(key)/2], "holds no unencrypted private key"},
		"a half-written renewal":     {old + renewed[:len(renewed)/2], key, "is not whole"},
		"a half-written certificate": {old[:len(old)/2], key, "does not contain any valid"},
	} {
		dir := t.TempDir()
		pair := KeyPair{CertFile: filepath.Join(dir, "ca.crt"), KeyFile: filepath.Join(dir, "ca.key")}
		if err := errors.Join(
			os.WriteFile(pair.CertFile, []byte(test.certificates), 0o600),
			os.WriteFile(pair.KeyFile, []byte(test.key), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		if ca, err := pair.load(); err == nil && ca.certificate.Subject.CommonName != test.want {
			t.Errorf("%s: it takes %s", name, ca.certificate.Subject)
		} else if err != nil && (!strings.Contains(test.want, " ") || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), key[30:50])) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABundleThatEndsBetweenCertificatesKeepsTheRenewal(t *testing.T) {
	old, key := newCA(t, "old", 1, time.Now().Add(time.Hour))
	renewed, _ := newCA(t, "renewed", 1, time.Now().Add(2*time.Hour))
	other, otherKey := newCA(t, "other", 2, time.Now())
	pair := KeyPair{CertFile: filepath.Join(t.TempDir(), "ca.crt"), KeyFile: filepath.Join(t.TempDir(), "ca.key")}
	load := pair.loader()
	for i, step := range []struct {
		certificates, key string
		age               time.Duration
		// want is empty where the previous CA must stay in use.
		want string
	}{
		{other + old + renewed, key, 0, "renewed"},
		{other, key, 0, ""},
		{other + old, key, 30 * time.Second, ""},
		{other + old, key, time.Minute, "old"},
		{other + old + renewed, key, 0, "renewed"},
		{other, otherKey, 0, "other"},
	} {
		if err := errors.Join(
			os.WriteFile(pair.CertFile, []byte(step.certificates), 0o600),
			os.WriteFile(pair.KeyFile, []byte(step.key), 0o600),
			os.Chtimes(pair.CertFile, time.Time{}, time.Now().Add(-step.age)),
		); err != nil {
			t.Fatal(err)
		}
		if ca, err := load(); (err != nil) != (step.want == "") ||
			err == nil && ca.certificate.Subject.CommonName != step.want {
			t.Errorf("Step %d: want %q, and the error is %v", i, step.want, err)
		}
	}
}
