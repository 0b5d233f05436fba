package cluster

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	caFile           = "ca.crt"
	caKeyFile        = "ca.key"
	servingCertFile  = "serving.crt"
	servingKeyFile   = "serving.key"
	accountKeyFile   = "service-accounts.key"
	frontProxyCAFile = "front-proxy-ca.crt"
)

// CAFile holds the authority that has signed every certificate in the cluster.
func (c *Cluster) CAFile() string { return c.path(caFile) }

// CAKeyFile holds that authority's key.
func (c *Cluster) CAKeyFile() string { return c.path(caKeyFile) }

// AccountKeyFile holds the key with which the API server verifies service accounts' tokens.
func (c *Cluster) AccountKeyFile() string { return c.path(accountKeyFile) }

// ServingCertFile holds a certificate for any server on loopback.
func (c *Cluster) ServingCertFile() string { return c.path(servingCertFile) }

// ServingKeyFile holds that certificate's key.
func (c *Cluster) ServingKeyFile() string { return c.path(servingKeyFile) }

// WriteKubeconfig returns the path of a new kubeconfig with a client certificate.
func (c *Cluster) WriteKubeconfig(server, user string, groups ...string) (string, error) {
	cert, key, err := c.authority.issue(pkix.Name{CommonName: user, Organization: groups}, x509.ExtKeyUsageClientAuth, inAYear())
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(c.Dir, strings.ReplaceAll(user, ":", "-")+"-*.kubeconfig")
	if err != nil {
		return "", err
	}
	const name = "reeve-sandbox"
	return file.Name(), errors.Join(file.Close(), clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthority: c.CAFile()}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: cert, ClientKeyData: key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, file.Name()))
}

// WriteCertificate writes a new certificate to path.crt, and its key to path.key.
func (c *Cluster) WriteCertificate(path, name string, usage x509.ExtKeyUsage, notAfter time.Time) error {
	cert, key, err := c.authority.issue(pkix.Name{CommonName: name}, usage, notAfter)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path+".crt", cert, 0o600), os.WriteFile(path+".key", key, 0o600))
}

func inAYear() time.Time { return time.Now().AddDate(1, 0, 0) }

type authority struct {
	cert *x509.Certificate
	key  crypto.Signer
}

// newAuthority makes a CA, and writes the control plane's certificates and keys to dir.
func newAuthority(dir string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	a := &authority{key: key}
	if a.cert, err = certutil.NewSelfSignedCACert(certutil.Config{CommonName: "reeve-sandbox"}, key); err != nil {
		return nil, err
	}
	caCert, caErr := certutil.EncodeCertificates(a.cert)
	caKey, caKeyErr := keyutil.MarshalPrivateKeyToPEM(key)
	servingCert, servingKey, servingErr := a.issue(pkix.Name{CommonName: "localhost"}, x509.ExtKeyUsageServerAuth, inAYear())
	accountKey, accountErr := keyutil.MakeEllipticPrivateKeyPEM()
	frontProxyCA, _, frontProxyErr := certutil.GenerateSelfSignedCertKey("front-proxy", nil, nil)
	err = errors.Join(caErr, caKeyErr, servingErr, accountErr, frontProxyErr)
	for name, content := range map[string][]byte{
		caFile: caCert, caKeyFile: caKey, servingCertFile: servingCert, servingKeyFile: servingKey,
		accountKeyFile: accountKey, frontProxyCAFile: frontProxyCA,
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return a, err
}

func (a *authority) issue(subject pkix.Name, usage x509.ExtKeyUsage, notAfter time.Time) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     subject,
		NotBefore:   a.cert.NotBefore,
		NotAfter:    notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{usage},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
	}, a.cert, key.Public(), a.key)
	if err != nil {
		return nil, nil, err
	}
	certPEM, certErr := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, errors.Join(certErr, keyErr)
}
