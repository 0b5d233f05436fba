// Package cleaner deletes old CertificateSigningRequests and PodCertificateRequests, whatever their signer.
package cleaner

import (
	"context"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
	"github.com/reeve-k8s/reeve/pkg/internal/expire"
	"github.com/reeve-k8s/reeve/staging/index"
)

// How long a request stays.
const (
	finishedLife   = time.Hour
	waitingLife    = 24 * time.Hour
	podRequestLife = 15 * time.Minute
)

// Config is what a cleaner needs.
type Config[T index.Object] struct {
	// Client is for the resource of Requests.
	Client   metadata.Getter
	Requests cache.TypedSharedIndexInformer[T]
	Clock    clock.PassiveClock
	// Delay is added to each deadline.
	Delay time.Duration
}

// NewForCSRs returns a controller that has started nothing and written nothing.
func NewForCSRs(config Config[*certificates.CSR]) *expire.Cleaner[*certificates.CSR] {
	return newCleaner("certificate_cleaner", config, Deadline)
}

// NewForPodCertificateRequests returns a controller that has started nothing and written nothing.
func NewForPodCertificateRequests(
	config Config[*metav1.PartialObjectMetadata],
) *expire.Cleaner[*metav1.PartialObjectMetadata] {
	return newCleaner("podcertificaterequest_cleaner", config, func(request *metav1.PartialObjectMetadata) time.Time {
		return request.CreationTimestamp.Add(podRequestLife)
	})
}

func newCleaner[T index.Object](queueName string, config Config[T], deadline func(T) time.Time) *expire.Cleaner[T] {
	return &expire.Cleaner[T]{
		QueueName: queueName, Objects: config.Requests, Deadline: deadline, Delay: config.Delay, Clock: config.Clock,
		Delete: func(ctx context.Context, key cache.ObjectName, opts metav1.DeleteOptions) error {
			return config.Client.Namespace(key.Namespace).Delete(ctx, key.Name, opts)
		},
	}
}

// Deadline returns when a request is deleted, or zero for never.
func Deadline(csr *certificates.CSR) time.Time {
	var deadlines []time.Time
	after := func(since metav1.Time, life time.Duration) {
		if !since.IsZero() {
			deadlines = append(deadlines, since.Add(life))
		}
	}
	if len(csr.Status.Conditions) == 0 {
		after(csr.CreationTimestamp, waitingLife)
	}
	for _, condition := range csr.Status.Conditions {
		switch approved := condition.Type == certificatesv1.CertificateApproved; {
		case approved && len(csr.Status.Certificate) == 0:
			after(condition.LastUpdateTime, waitingLife)
		case approved:
			after(condition.LastUpdateTime, finishedLife)
			if chain, err := certutil.ParseCertsPEM(csr.Status.Certificate); err == nil {
				after(metav1.NewTime(chain[0].NotAfter), 0)
			}
		case condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed:
			after(condition.LastUpdateTime, finishedLife)
		}
	}
	if len(deadlines) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(deadlines, time.Time.Compare)
}
