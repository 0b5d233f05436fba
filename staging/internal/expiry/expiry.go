// Package expiry exports when the daemon's certificates expire.
package expiry

import (
	"sync"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var (
	description = metrics.NewDesc(
		"reeve_credential_expiration_timestamp_seconds",
		"When the certificate expires, as Unix time: 'client' for the API server, 'serving' unless it is self-signed, and each CSR signer's CA under the signer's name. 0 while it cannot be read.",
		[]string{"credential"},
		nil,
		metrics.ALPHA,
		"",
	)
	certificates = &collector{sources: map[string]func() ([]byte, error){}}
)

func init() {
	legacyregistry.CustomMustRegister(certificates)
}

// Track exports the certificate that read returns, in PEM, at each scrape.
func Track(credential string, read func() ([]byte, error)) {
	certificates.mu.Lock()
	defer certificates.mu.Unlock()
	certificates.sources[credential] = read
}

// Of returns when a tracked certificate expires. It is zero if there is none, or it cannot be read.
func Of(credential string) time.Time {
	certificates.mu.Lock()
	defer certificates.mu.Unlock()
	if read := certificates.sources[credential]; read != nil {
		if seconds := notAfter(read); seconds != 0 {
			return time.Unix(seconds, 0).UTC()
		}
	}
	return time.Time{}
}

type collector struct {
	metrics.BaseStableCollector
	mu      sync.Mutex
	sources map[string]func() ([]byte, error)
}

func (*collector) DescribeWithStability(out chan<- *metrics.Desc) { out <- description }

func (c *collector) CollectWithStability(out chan<- metrics.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for credential, read := range c.sources {
		out <- metrics.NewLazyConstMetric(description, metrics.GaugeValue, float64(notAfter(read)), credential)
	}
}

// notAfter is 0 for a certificate that is lost, so that the same alert fires.
func notAfter(read func() ([]byte, error)) int64 {
	pem, err := read()
	if err != nil {
		return 0
	}
	chain, err := certutil.ParseCertsPEM(pem)
	if err != nil {
		return 0
	}
	return chain[0].NotAfter.Unix()
}
