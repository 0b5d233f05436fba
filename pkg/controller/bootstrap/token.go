// Package bootstrap signs the ConfigMap through which joining machines find the cluster,
// with each bootstrap token, and deletes the tokens that have expired.
package bootstrap

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/staging/secretcache"
)

const (
	kubeconfigKey   = "kubeconfig"
	signaturePrefix = "jws-kubeconfig-"

	idKey, secretKey, signingKey = "token-id", "token-secret", "usage-bootstrap-signing"
)

var secretName = regexp.MustCompile(`^bootstrap-token-([a-z0-9]{6})$`)

// CheckUsable says why a Secret of the bootstrap token type does not sign, or returns nil. It quotes none of its data.
func CheckUsable(secret *corev1.Secret, now time.Time) error {
	switch name := secretName.FindStringSubmatch(secret.Name); {
	case name == nil:
		return errors.New("its name must be bootstrap-token- and six lower-case letters or digits")
	case string(secret.Data[idKey]) != name[1]:
		return errors.New(idKey + " must be the end of its name")
	case len(secret.Data[secretKey]) == 0:
		return errors.New("it has no " + secretKey)
	case string(secret.Data[signingKey]) != "true":
		return errors.New(signingKey + " must be true")
	case secretcache.Compact(secret).Expired(now):
		return errors.New("its expiration has passed, or is not in RFC 3339 form")
	}
	return nil
}

// sign returns a JWS with a detached payload. kubeadm compares it as a string, so the header's bytes are fixed.
func sign(token *corev1.Secret, kubeconfig string) string {
	encode := base64.RawURLEncoding.EncodeToString
	header := encode([]byte(`{"alg":"HS256","kid":"` + string(token.Data[idKey]) + `"}`))
	mac := hmac.New(sha256.New, token.Data[secretKey])
	mac.Write([]byte(header + "." + encode([]byte(kubeconfig))))
	return header + ".." + encode(mac.Sum(nil))
}

// signed returns the data of cluster-info with a signature for just the usable tokens.
// signature is given the one that is there, or "".
func signed(
	data map[string]string, tokens []corev1.Secret, now time.Time,
	signature func(token *corev1.Secret, existing string) string,
) map[string]string {
	result := maps.Clone(data)
	maps.DeleteFunc(result, func(key, _ string) bool { return strings.HasPrefix(key, signaturePrefix) })
	for i := range tokens {
		if token := &tokens[i]; CheckUsable(token, now) == nil {
			key := signaturePrefix + string(token.Data[idKey])
			result[key] = signature(token, data[key])
		}
	}
	return result
}
