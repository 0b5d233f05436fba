// Package tokens fills in the Secrets that ask for a service account's legacy token,
// and deletes those whose account has gone.
package tokens

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/reeve-k8s/reeve/pkg/internal/cabundle"
	"github.com/reeve-k8s/reeve/pkg/internal/keyfile"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/secretcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Workers  int

	// Secrets must cache only service account tokens.
	Secrets  secretcache.Informer
	Accounts cache.TypedSharedIndexInformer[*corev1.ServiceAccount]

	// KeyFile is empty for a shadow.
	KeyFile string
	// Admit is asked before each signature, and refuses a shadow's.
	Admit func(ctx context.Context, action string) error

	Bundle cabundle.Source
}

// Controller is the token controller.
type Controller struct {
	config    Config
	issuer    *keyfile.Reloader[issuer]
	byAccount *index.ByKeys[*secretcache.Secret]
	// A key of references is named ACCOUNT/SECRET.
	secrets, references *worker.Queue

	// bundle is what goes into ca.crt. It may be empty, and changes only while no worker runs.
	bundle       []byte
	bundleDigest [sha256.Size]byte
}

// New returns a controller that has started nothing and written nothing. It fails if the key cannot be loaded.
func New(config Config) (c *Controller, err error) {
	c = &Controller{config: config}
	if config.KeyFile != "" {
		c.issuer, err = keyfile.NewReloader(func() (issuer, error) { return loadIssuer(config.KeyFile) })
		if err != nil {
			return nil, fmt.Errorf("loading the service account key: %w", err)
		}
	}
	c.byAccount, err = index.NewByKeys(config.Secrets, "reeve.dev/account", func(secret *secretcache.Secret) []string {
		return []string{accountOf(secret).String()}
	})
	if err != nil {
		return nil, err
	}
	c.secrets = worker.NewQueue("serviceaccount_tokens_secret", config.Workers, c.syncSecret)
	c.references = worker.NewQueue("serviceaccount_tokens_service", config.Workers, c.removeReference)
	return c, nil
}

// Run works until ctx ends. It fails at once if its CA bundle would cut the tokens' users off from the API server.
func (c *Controller) Run(ctx context.Context) error {
	if c.config.Bundle.Absent() {
		return c.runWith(ctx, "")
	}
	return c.config.Bundle.Follow(ctx, c.runWith)
}

func (c *Controller) runWith(ctx context.Context, bundle string) error {
	c.bundle, c.bundleDigest = []byte(bundle), secretcache.BundleDigest([]byte(bundle))
	loop := worker.Loop{
		Queues: []*worker.Queue{c.secrets, c.references},
		Handlers: []worker.Handler{
			worker.On(c.config.Secrets, c.secretChanged),
			worker.On(c.config.Accounts, c.accountChanged),
		},
	}
	if c.issuer != nil {
		loop.Sources = append(loop.Sources, c.issuer.Follow)
	}
	return loop.Run(ctx)
}

func accountOf(secret *secretcache.Secret) cache.ObjectName {
	return cache.NewObjectName(secret.Namespace, secret.AccountName)
}

func (c *Controller) secretChanged(change worker.Change[*secretcache.Secret]) {
	if change.New != nil {
		c.secrets.Add(cache.MetaObjectToName(change.New))
		return
	}
	// The cache of accounts may be behind. The sync reads the account live, so only a known other UID rules it out.
	gone := change.Old
	account, found := index.Get(c.config.Accounts, accountOf(gone))
	if validName(gone.AccountName) && (!found || gone.BelongsTo(account)) {
		c.references.Add(cache.NewObjectName(gone.Namespace, gone.AccountName+"/"+gone.Name))
	}
}

func (c *Controller) accountChanged(change worker.Change[*corev1.ServiceAccount]) {
	if change.Old != nil && change.New != nil && change.Old.UID == change.New.UID {
		return
	}
	for _, secret := range c.byAccount.Under(cache.MetaObjectToName(change.Versions()[0]).String()) {
		c.secrets.Add(cache.MetaObjectToName(secret))
	}
}
