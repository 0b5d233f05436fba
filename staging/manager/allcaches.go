package manager

import (
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/metacache"
)

// allCaches watches with a controller's tokens, if it has any. RBAC cannot grant metadata alone,
// so the daemon's own identity would need the right to read every Secret.
func (m *manager) allCaches(tokens *tokenSource) (*metacache.Set, error) {
	config := m.clients.configFor("metadata-informers", tokens)
	config.Wrap(informers.ObserveWatches)
	config.WarningHandlerWithContext = rest.NoWarnings{} // some resources are deprecated
	client, err := metacache.NewClient(config)
	if err != nil {
		return nil, fmt.Errorf("building a client for metadata: %w", err)
	}
	return metacache.New(m.catalog, m.informers, client, m.changes), nil
}
