package tokens

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/secretcache"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func keyFile(t *testing.T, key crypto.Signer) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sa.key")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachKindOfKeySigns(t *testing.T) {
	const claims = `{"iss":"kubernetes/serviceaccount","kubernetes.io/serviceaccount/namespace":"shop","kubernetes.io/serviceaccount/secret.name":"key",` +
		`"kubernetes.io/serviceaccount/service-account.name":"app","kubernetes.io/serviceaccount/service-account.uid":"1","sub":"system:serviceaccount:shop:app"}`
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "app", UID: "1"}}
	for algorithm, test := range map[string]struct {
		key  crypto.Signer
		hash crypto.Hash
		size int
	}{
		"RS256": {must(rsa.GenerateKey(rand.Reader, 2048)), crypto.SHA256, 256},
		"ES256": {must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), crypto.SHA256, 64},
		"ES384": {must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), crypto.SHA384, 96},
		"ES512": {must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)), crypto.SHA512, 132},
	} {
		parts := strings.Split(string(must(must(loadIssuer(keyFile(t, test.key))).issue(account, "key"))), ".")
		decoded := func(i int) []byte { return must(base64.RawURLEncoding.DecodeString(parts[i])) }
		id := sha256.Sum256(must(x509.MarshalPKIXPublicKey(test.key.Public())))
		if string(decoded(0)) != `{"alg":"`+algorithm+`","kid":"`+encode(id[:])+`"}` || string(decoded(1)) != claims {
			t.Errorf("The token has %s and %s", decoded(0), decoded(1))
		}

		hasher, signature, valid := test.hash.New(), decoded(2), false
		hasher.Write([]byte(parts[0] + "." + parts[1]))
		switch public := test.key.Public().(type) {
		case *rsa.PublicKey:
			valid = rsa.VerifyPKCS1v15(public, test.hash, hasher.Sum(nil), signature) == nil
		case *ecdsa.PublicKey:
			valid = ecdsa.Verify(public, hasher.Sum(nil), new(big.Int).SetBytes(signature[:test.size/2]), new(big.Int).SetBytes(signature[test.size/2:]))
		}
		if !valid || len(signature) != test.size {
			t.Errorf("%s: the signature of %d bytes is not valid", algorithm, len(signature))
		}
	}
	if _, err := loadIssuer(keyFile(t, ed25519.NewKeyFromSeed(make([]byte, 32)))); err == nil || !strings.Contains(err.Error(), "must be RSA") {
		t.Errorf("A key that the API server cannot verify gives %v", err)
	}
}

func TestComplete(t *testing.T) {
	ours, other, none := [32]byte{1}, [32]byte{2}, [32]byte{}
	for name, test := range map[string]struct {
		secret secretcache.Secret
		ca     [32]byte
		want   bool
	}{
		"all is there":      {secretcache.Secret{HasToken: true, HasNamespace: true, CA: ours}, ours, true},
		"no token":          {secretcache.Secret{HasNamespace: true, CA: ours}, ours, false},
		"no namespace":      {secretcache.Secret{HasToken: true, CA: ours}, ours, false},
		"another CA":        {secretcache.Secret{HasToken: true, HasNamespace: true, CA: other}, ours, false},
		"no CA to hand out": {secretcache.Secret{HasToken: true, HasNamespace: true, CA: other}, none, true},
	} {
		if Complete(&test.secret, test.ca) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}
