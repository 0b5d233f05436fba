package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/transport"

	"github.com/reeve-k8s/reeve/staging/internal/connection"
	"github.com/reeve-k8s/reeve/staging/internal/gate"
	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/throttle"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// RequestTimeout limits each attempt at a controller's request. It outlasts the API server's own minute, whose error says more.
const RequestTimeout = 70 * time.Second

// daemonClients act with the daemon's own identity.
type daemonClients struct {
	config    *rest.Config
	anonymous *rest.Config // for controllers that bring a token
	watching  *rest.Config // for the clients behind informers
	transport *http.Client // watching's
	typed     kubernetes.Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery *discovery.DiscoveryClient
	pods      *podcache.Source
	// election has a rate limit and a connection of its own, so that no backlog delays a renewal.
	election kubernetes.Interface
}

func newDaemonClients(config *rest.Config, podAnnotations []string) (*daemonClients, error) {
	var work, election connection.Backlog
	own, ownErr := work.Separate(config)
	anonymous, anonymousErr := work.Separate(rest.AnonymousClientConfig(config))
	electing, electingErr := election.Separate(forUser(config, "leader-election"))
	if err := cmp.Or(ownErr, anonymousErr, electingErr); err != nil {
		return nil, fmt.Errorf("using the kubeconfig: %w", err)
	}
	shared := forUser(own, "shared-informers")
	shared.Wrap(informers.ObserveWatches)
	shared.WarningHandlerWithContext = rest.NoWarnings{} // that Endpoints are deprecated would be logged for each watch
	c := &daemonClients{config: own, anonymous: anonymous, watching: shared}
	var err error
	if c.transport, err = rest.HTTPClientFor(shared); err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	var errs [6]error
	c.typed, errs[0] = kubernetes.NewForConfigAndClient(shared, c.transport)
	c.pods, errs[1] = podcache.NewSourceForConfig(shared, c.transport, podAnnotations)
	c.dynamic, errs[2] = dynamic.NewForConfigAndClient(shared, c.transport)
	c.metadata, errs[3] = metadata.NewForConfigAndClient(shared, c.transport)
	c.discovery, errs[4] = discovery.NewDiscoveryClientForConfig(forUser(own, "discovery"))
	electing.Wrap(informers.ObserveWatches)
	c.election, errs[5] = kubernetes.NewForConfig(electing)
	return c, errors.Join(errs[:]...)
}

func (c *daemonClients) serverReady(ctx context.Context) error {
	return c.discovery.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// configFor is forUser with the identity of tokens, or with the daemon's if there are none.
func (c *daemonClients) configFor(part string, tokens *tokenSource) *rest.Config {
	if tokens == nil {
		return forUser(c.config, part)
	}
	config := forUser(c.anonymous, part)
	config.Wrap(transport.ResettableTokenSourceWrapTransport(tokens.cached))
	return config
}

// forUser returns a copy of config whose user agent names one part of the daemon.
func forUser(config *rest.Config, part string) *rest.Config {
	config = rest.CopyConfig(config)
	config.UserAgent += " " + part
	return config
}

// ClientBuilder makes one controller's clients. They share a user agent and a
// rate limit, and can write only while the controller runs on the leader.
type ClientBuilder struct {
	config         *rest.Config
	client         kubernetes.Interface
	writes         *gate.Gate
	newBroadcaster func() record.EventBroadcaster
}

// newClientBuilder returns a builder whose recorders work until ctx ends. With
// no tokens, it has the daemon's identity.
func newClientBuilder(
	ctx context.Context, daemon *daemonClients, controller string, tokens *tokenSource, writes *gate.Gate,
) (*ClientBuilder, error) {
	config := daemon.configFor(controller, tokens)
	config.Wrap(connection.WithTimeout(RequestTimeout))
	config.Wrap(gate.RaiseFloors)
	config.Wrap(writes.Wrap)
	config.Wrap(new(throttle.InFlight).Wrap)
	limitRate(config)
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	return &ClientBuilder{config: config, client: client, writes: writes, newBroadcaster: func() record.EventBroadcaster {
		return record.NewBroadcaster(record.WithContext(ctx))
	}}, nil
}

func limitRate(config *rest.Config) {
	if config.QPS > 0 {
		config.RateLimiter = throttle.New(config.QPS, config.Burst)
	}
}

// Client returns the client for built-in resources.
func (b *ClientBuilder) Client() kubernetes.Interface { return b.client }

// Config returns a configuration from which to build any other client.
func (b *ClientBuilder) Config() *rest.Config { return rest.CopyConfig(b.config) }

// FasterConfig is Config with a rate limit of its own, at these multiples of the usual rate and burst.
func (b *ClientBuilder) FasterConfig(qpsFactor float32, burstFactor int) *rest.Config {
	config := b.Config()
	config.QPS, config.Burst = qpsFactor*config.QPS, burstFactor*config.Burst
	limitRate(config)
	return config
}

// Shadows reports whether the controller is a shadow, whose writes are never sent.
func (b *ClientBuilder) Shadows() bool { return b.writes.Shadows() }

// AdmitWrite is the gate, for a client of a system outside Kubernetes. Call it
// just before each attempt at the write that action describes, and send nothing
// if it fails.
func (b *ClientBuilder) AdmitWrite(ctx context.Context, action string) error {
	return b.writes.Admit(ctx, action)
}

// GateWrites is the gate as a transport, for a server whose only reads are GET and HEAD.
func (b *ClientBuilder) GateWrites(next http.RoundTripper) http.RoundTripper {
	return b.writes.Wrap(next)
}

// EventRecorder returns a recorder whose events name component as their source.
// Each recorder has its own queue, and drops events while 1,000 are waiting.
func (b *ClientBuilder) EventRecorder(component string) record.EventRecorder {
	if b.writes.Shadows() {
		return &record.FakeRecorder{} // with no channel, it drops them
	}
	return lazyRecorder(sync.OnceValue(func() record.EventRecorder {
		broadcaster, events := b.newBroadcaster(), b.client.CoreV1().Events(metav1.NamespaceAll)
		broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: events})
		return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: component})
	}))
}
