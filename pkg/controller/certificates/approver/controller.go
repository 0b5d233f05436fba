// Package approver approves kubelets' requests for client certificates, if RBAC allows the requester one.
// It never denies, and never approves a serving certificate.
package approver

import (
	"context"
	"fmt"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const workers = 5

// A request that was refused is reviewed again after a part of its age, between these limits.
const shortestWait, longestWait = 200 * time.Millisecond, 15 * time.Minute

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Requests certificates.Informer
}

// Controller is the approving controller.
type Controller struct {
	config Config
	queue  *worker.Queue
	// refused has the keys that were reviewed in vain. All others go first.
	refused sync.Map
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{config: config}
	c.queue = worker.NewQueue(certificates.QueueName, workers, c.sync).Prefer(func(key cache.ObjectName) bool {
		_, refused := c.refused.Load(key)
		return !refused
	})
	return c
}

// Run approves until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.Enqueue(c.config.Requests, c.queue)},
	}.Run(ctx)
}

// Reviews returns the questions for the authorizer, of which one yes approves a request.
// There are none for a request that is decided, or that is not a kubelet's valid one for a client certificate.
func Reviews(csr *certificates.CSR) []authorizationv1.SubjectAccessReviewSpec {
	if csr.Spec.SignerName != certificates.KubeletClient || len(csr.Status.Certificate) > 0 ||
		certificates.Has(csr, certificatesv1.CertificateApproved) || certificates.Has(csr, certificatesv1.CertificateDenied) {
		return nil
	}
	request, err := certificates.Parse(csr)
	if err != nil || certificates.Validate(certificates.KubeletClient, request, csr.Spec.Usages) != nil {
		return nil
	}
	if csr.Spec.Username == request.Subject.CommonName {
		return []authorizationv1.SubjectAccessReviewSpec{review(csr, "selfnodeclient"), review(csr, "nodeclient")}
	}
	return []authorizationv1.SubjectAccessReviewSpec{review(csr, "nodeclient")}
}

func review(csr *certificates.CSR, subresource string) authorizationv1.SubjectAccessReviewSpec {
	extra := make(map[string]authorizationv1.ExtraValue, len(csr.Spec.Extra))
	for key, values := range csr.Spec.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	return authorizationv1.SubjectAccessReviewSpec{
		User: csr.Spec.Username, UID: csr.Spec.UID, Groups: csr.Spec.Groups, Extra: extra,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "create", Group: certificatesv1.GroupName, Version: "*",
			Resource: "certificatesigningrequests", Subresource: subresource,
		},
	}
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	c.refused.Delete(key)
	csr, found := index.Get(c.config.Requests, key)
	if !found {
		return nil
	}
	questions := Reviews(csr)
	if len(questions) == 0 {
		return nil
	}
	for _, question := range questions {
		answer, err := c.config.Client.AuthorizationV1().SubjectAccessReviews().
			Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("reviewing the requester: %w", err)
		} else if answer.Status.Allowed {
			return c.approve(ctx, csr, question.ResourceAttributes.Subresource)
		}
	}
	// A binding that comes later causes no event here.
	klog.FromContext(ctx).V(2).Info("RBAC allows the requester no certificate", "requester", csr.Spec.Username)
	c.refused.Store(key, nil)
	c.queue.AddAfter(key, min(max(time.Since(csr.CreationTimestamp.Time)/4, shortestWait), longestWait))
	return nil
}

func (c *Controller) approve(ctx context.Context, csr *certificates.CSR, subresource string) error {
	csr = csr.DeepCopy()
	csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type:    certificatesv1.CertificateApproved,
		Status:  corev1.ConditionTrue,
		Reason:  "AutoApproved",
		Message: "The requester may create certificatesigningrequests/" + subresource + ".",
	})
	_, err := c.config.Client.CertificatesV1().CertificateSigningRequests().
		UpdateApproval(ctx, csr.Name, csr, metav1.UpdateOptions{})
	if failure.Gone(err, csr.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("approving it: %w", err)
	}
	klog.FromContext(ctx).Info("Approved a kubelet's client certificate", "requester", csr.Spec.Username)
	return nil
}
