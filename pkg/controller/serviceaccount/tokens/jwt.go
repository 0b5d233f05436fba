package tokens

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	_ "crypto/sha512" // for ES384 and ES512
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/keyfile"
)

var encode = base64.RawURLEncoding.EncodeToString

// issuer signs legacy tokens with one key.
type issuer struct {
	key  crypto.Signer
	hash crypto.Hash
	// header is encoded.
	header string
}

func loadIssuer(keyFile string) (issuer, error) {
	key, err := keyfile.ReadKey(keyFile)
	if err != nil {
		return issuer{}, err
	}
	algorithm, hash := algorithmOf(key)
	if algorithm == "" {
		return issuer{}, fmt.Errorf("the key in %s must be RSA, or ECDSA on P-256, P-384 or P-521", keyFile)
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return issuer{}, err
	}
	id := sha256.Sum256(public)
	header := fmt.Appendf(nil, `{"alg":%q,"kid":%q}`, algorithm, encode(id[:]))
	return issuer{key: key, hash: hash, header: encode(header)}, nil
}

func algorithmOf(key crypto.Signer) (string, crypto.Hash) {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return "RS256", crypto.SHA256
	case *ecdsa.PrivateKey:
		switch key.Params().BitSize {
		case 256:
			return "ES256", crypto.SHA256
		case 384:
			return "ES384", crypto.SHA384
		case 521:
			return "ES512", crypto.SHA512
		}
	}
	return "", 0
}

// issue returns the token that the named Secret holds for an account. It has no audience, and never expires.
func (i issuer) issue(account *corev1.ServiceAccount, secret string) ([]byte, error) {
	const private = "kubernetes.io/serviceaccount/"
	claims, marshalErr := json.Marshal(map[string]string{
		"iss":                            "kubernetes/serviceaccount",
		"sub":                            "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		private + "namespace":            account.Namespace,
		private + "secret.name":          secret,
		private + "service-account.name": account.Name,
		private + "service-account.uid":  string(account.UID),
	})
	content := i.header + "." + encode(claims)
	signature, signErr := i.sign([]byte(content))
	if err := errors.Join(marshalErr, signErr); err != nil {
		return nil, fmt.Errorf("signing a token: %w", err)
	}
	return []byte(content + "." + encode(signature)), nil
}

func (i issuer) sign(content []byte) ([]byte, error) {
	hasher := i.hash.New()
	hasher.Write(content)
	key, elliptic := i.key.(*ecdsa.PrivateKey)
	if !elliptic {
		return i.key.Sign(rand.Reader, hasher.Sum(nil), i.hash)
	}
	r, s, err := ecdsa.Sign(rand.Reader, key, hasher.Sum(nil))
	if err != nil {
		return nil, err
	}
	// A JWS has the two numbers at a fixed width, and not in ASN.1.
	width := (key.Params().BitSize + 7) / 8
	return append(r.FillBytes(make([]byte, width)), s.FillBytes(make([]byte, width))...), nil
}
