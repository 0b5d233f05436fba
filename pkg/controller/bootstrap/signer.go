package bootstrap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/secretcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// ClusterInfo is the name of the ConfigMap, in kube-public.
const ClusterInfo = "cluster-info"

// batchDelay is how long a token waits for others, when many machines join at once.
const batchDelay = 250 * time.Millisecond

// SignerConfig is what the signer needs.
type SignerConfig struct {
	Client kubernetes.Interface
	Clock  clock.PassiveClock
	// ConfigMaps must cache only ClusterInfo, and Tokens only the bootstrap tokens in kube-system.
	ConfigMaps cache.TypedSharedIndexInformer[*corev1.ConfigMap]
	Tokens     secretcache.Informer
	// Shadow has it sign nothing, and check only which tokens have a signature.
	Shadow bool
}

// Signer is the bootstrap signer.
type Signer struct {
	config SignerConfig
	queue  *worker.Queue
}

// NewSigner returns a controller that has started nothing and written nothing.
func NewSigner(config SignerConfig) *Signer {
	s := &Signer{config: config}
	s.queue = worker.NewQueue("bootstrap_signer_queue", 1, s.sync)
	return s
}

// Run signs until ctx ends.
func (s *Signer) Run(ctx context.Context) error {
	return worker.Loop{
		Queues: []*worker.Queue{s.queue},
		Handlers: []worker.Handler{
			worker.Enqueue(s.config.ConfigMaps, s.queue),
			worker.On(s.config.Tokens, func(worker.Change[*secretcache.Secret]) {
				s.queue.AddBatched(cache.NewObjectName(metav1.NamespacePublic, ClusterInfo), batchDelay)
			}),
		},
	}.Run(ctx)
}

func (s *Signer) sync(ctx context.Context, key cache.ObjectName) error {
	info, found := index.Get(s.config.ConfigMaps, key)
	if !found {
		return nil
	}
	kubeconfig, found := info.Data[kubeconfigKey]
	if !found {
		return nil
	}
	// The tokens are read live, since no cache holds their secrets.
	tokens, err := s.config.Client.CoreV1().Secrets(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)})
	if err != nil {
		return fmt.Errorf("listing the bootstrap tokens: %w", err)
	}

	now := s.config.Clock.Now()
	for i := range tokens.Items {
		if expires := secretcache.Compact(&tokens.Items[i]).Expires; expires.After(now) {
			s.queue.AddAfter(key, expires.Sub(now)) // the queue keeps the soonest
		}
	}
	data := signed(info.Data, tokens.Items, now, func(token *corev1.Secret, existing string) string {
		if s.config.Shadow {
			return cmp.Or(existing, "due")
		}
		return sign(token, kubeconfig)
	})
	if maps.Equal(data, info.Data) {
		return nil
	}

	info = info.DeepCopy()
	info.Data = data
	_, err = s.config.Client.CoreV1().ConfigMaps(key.Namespace).Update(ctx, info, metav1.UpdateOptions{})
	if failure.Gone(err, key.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("updating its signatures: %w", err)
	}
	klog.FromContext(ctx).V(2).Info("Updated the signatures")
	return nil
}
