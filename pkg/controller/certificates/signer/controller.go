// Package signer issues the certificates of the four signers that are built into Kubernetes.
package signer

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/keyfile"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const workers = 5

// Config is what the controller needs.
type Config struct {
	Client   certificatesclient.CertificateSigningRequestInterface
	Requests certificates.Informer
	Clock    clock.PassiveClock

	// Signers has the CA of each signer that is on. A shadow's are empty.
	Signers map[string]KeyPair
	// Duration is the longest lifetime of a certificate.
	Duration time.Duration
	// Admit is asked before each signature, and refuses a shadow's.
	Admit func(ctx context.Context, action string) error
}

// Controller is the signing controller.
type Controller struct {
	config      Config
	queue       *worker.Queue
	authorities map[string]*keyfile.Reloader[authority]
}

// New returns a controller that has started nothing and written nothing. It fails if a CA cannot be loaded.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config, authorities: map[string]*keyfile.Reloader[authority]{}}
	for signer, files := range config.Signers {
		if files == (KeyPair{}) {
			continue
		}
		var err error
		if c.authorities[signer], err = keyfile.NewReloader(files.loader()); err != nil {
			return nil, fmt.Errorf("loading the CA of %s: %w", signer, err)
		}
	}
	c.queue = worker.NewQueue(certificates.QueueName, workers, c.sync)
	return c, nil
}

// CA returns, in PEM, the certificate that a signer would sign with now.
func (c *Controller) CA(ctx context.Context, signer string) ([]byte, error) {
	return certutil.EncodeCertificates(c.authorities[signer].Current(ctx).certificate)
}

// Run signs until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	loop := worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.Enqueue(c.config.Requests, c.queue)},
	}
	for _, ca := range c.authorities {
		loop.Sources = append(loop.Sources, ca.Follow)
	}
	return loop.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	csr, found := index.Get(c.config.Requests, key)
	if !found || !Due(csr) {
		return nil
	}
	if _, on := c.config.Signers[csr.Spec.SignerName]; !on {
		return nil
	}
	request, err := certificates.Parse(csr)
	if err != nil {
		return worker.Reported(err)
	}

	csr = csr.DeepCopy()
	violation := certificates.Validate(csr.Spec.SignerName, request, csr.Spec.Usages)
	if violation != nil {
		csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
			Type:           certificatesv1.CertificateFailed,
			Status:         corev1.ConditionTrue,
			Reason:         "SignerValidationFailure",
			Message:        violation.Error(),
			LastUpdateTime: metav1.NewTime(c.config.Clock.Now()),
		})
	} else if csr.Status.Certificate, err = c.issue(ctx, csr, request); err != nil {
		return err
	}

	// The update carries the UID and version that were judged, since another request may have taken the name.
	if _, err := c.config.Client.UpdateStatus(ctx, csr, metav1.UpdateOptions{}); failure.Gone(err, key.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	logger := klog.FromContext(ctx).WithValues("signer", csr.Spec.SignerName, "requester", csr.Spec.Username)
	if violation != nil {
		logger.Info("Refused to issue a certificate", "reason", violation.Error())
	} else {
		logger.Info("Issued a certificate", "subject", request.Subject.String())
	}
	return nil
}

func (c *Controller) issue(
	ctx context.Context, csr *certificates.CSR, request *x509.CertificateRequest,
) ([]byte, error) {
	template, err := templateFor(request, csr.Spec.Usages)
	if err != nil {
		return nil, worker.Reported(err)
	}
	if err := c.config.Admit(ctx, "sign certificatesigningrequests "+csr.Name); err != nil {
		return nil, err
	}
	ca := c.authorities[csr.Spec.SignerName].Current(ctx)
	template.NotBefore, template.NotAfter, err = validity(
		csr.Spec.ExpirationSeconds, c.config.Duration, c.config.Clock.Now(), ca.certificate.NotAfter)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", csr.Spec.SignerName, err)
	}
	certificate, err := ca.sign(template)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	return certificate, nil
}
