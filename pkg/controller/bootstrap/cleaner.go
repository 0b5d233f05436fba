package bootstrap

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/expire"
	"github.com/reeve-k8s/reeve/staging/secretcache"
)

// CleanerConfig is what the token cleaner needs.
type CleanerConfig struct {
	Client kubernetes.Interface
	Clock  clock.PassiveClock
	// Tokens must cache only the bootstrap tokens in kube-system.
	Tokens secretcache.Informer
}

// NewCleaner returns a controller that has started nothing and written nothing.
func NewCleaner(config CleanerConfig) *expire.Cleaner[*secretcache.Secret] {
	return &expire.Cleaner[*secretcache.Secret]{
		QueueName: "token_cleaner",
		Objects:   config.Tokens,
		Clock:     config.Clock,
		Deadline:  func(token *secretcache.Secret) time.Time { return token.Expires },
		Delete: func(ctx context.Context, key cache.ObjectName, opts metav1.DeleteOptions) error {
			return config.Client.CoreV1().Secrets(key.Namespace).Delete(ctx, key.Name, opts)
		},
	}
}
