package manager

import (
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/reeve-k8s/reeve/staging/internal/expiry"
)

// clientCredential names the certificate with which the daemon reaches the API server.
const clientCredential = "client"

func init() {
	// With client-go's five minutes, a certificate that is renewed too late would stop the daemon for that long.
	transport.CertCallbackRefreshDuration = 10 * time.Second
}

// followCertificate exports the expiry of the client certificate, if there is one.
// client-go reloads one that is in a file, but not one that is inside the kubeconfig.
func followCertificate(config *rest.Config) {
	switch data, file := config.CertData, config.CertFile; {
	case len(data) > 0:
		expiry.Track(clientCredential, func() ([]byte, error) { return data, nil })
	case file != "":
		//nolint:gosec // the administrator names it
		expiry.Track(clientCredential, func() ([]byte, error) { return os.ReadFile(file) })
	}
}

// ExportExpiry adds a certificate to reeve_credential_expiration_timestamp_seconds. read returns it in PEM.
func ExportExpiry(credential string, read func() ([]byte, error)) { expiry.Track(credential, read) }
