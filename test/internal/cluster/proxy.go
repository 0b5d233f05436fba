package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
)

// Proxy stands between Reeve and the API server, and makes its caches lag or
// its writes stop. All other traffic passes at once.
type Proxy struct {
	server *httptest.Server

	mu     sync.Mutex
	delays map[string]time.Duration
	held   map[string]chan struct{}
	fateOf func(*http.Request) Fate
	lost   []*http.Request
	faults

	hidesField atomic.Bool
	// unreadable has the paths of FailReads.
	unreadable sync.Map
}

// StartProxy returns a proxy that acts as ReeveUser, unless a request brings a
// token. The caller must Close it.
func (c *Cluster) StartProxy() (*Proxy, error) {
	kubeconfig, err := c.WriteKubeconfig(c.URL(), ReeveUser)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	asReeve, reeveErr := rest.TransportFor(config)
	asBearer, bearerErr := rest.TransportFor(rest.AnonymousClientConfig(config))
	target, targetErr := url.Parse(c.URL())
	cert, certErr := tls.LoadX509KeyPair(c.ServingCertFile(), c.ServingKeyFile())
	authorities, caErr := certutil.NewPool(c.CAFile())
	if err := errors.Join(reeveErr, bearerErr, targetErr, certErr, caErr); err != nil {
		return nil, err
	}

	p := &Proxy{delays: map[string]time.Duration{}, held: map[string]chan struct{}{}, fateOf: func(*http.Request) Fate { return Pass }}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		forward := &httputil.ReverseProxy{
			Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
			Transport:      asBearer,
			FlushInterval:  -1,
			ModifyResponse: p.tamper,
			ErrorLog:       log.New(io.Discard, "", 0), // daemons that are killed leave broken streams
		}
		if req.Header.Get("Authorization") == "" {
			if len(req.TLS.VerifiedChains) == 0 {
				http.Error(w, "no credentials", http.StatusUnauthorized)
				return
			}
			forward.Transport = asReeve
		}
		p.serve(w, req, forward)
	}))
	p.server.EnableHTTP2 = true
	p.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{cert}, ClientCAs: authorities, ClientAuth: tls.VerifyClientCertIfGiven}
	p.server.StartTLS()
	return p, nil
}

// Fate is what becomes of a write.
type Fate int

// The client gets the same error for Refuse, where the write is not sent on, and for LoseReply, where it is.
const (
	Pass Fate = iota
	Refuse
	LoseReply
)

// Intercept has fateOf decide on each write from now on, one at a time.
func (p *Proxy) Intercept(fateOf func(write *http.Request) Fate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fateOf = fateOf
}

// LostReplies returns the writes whose fate was LoseReply, and that the API server has answered.
func (p *Proxy) LostReplies() []*http.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.lost)
}

func (p *Proxy) serve(w http.ResponseWriter, req *http.Request, forward http.Handler) {
	fate := Pass
	p.renameInRequest(req)
	if req.Method != http.MethodGet {
		p.mu.Lock()
		fate = p.fateOf(req)
		p.mu.Unlock()
	} else if _, fails := p.unreadable.Load(req.URL.Path); fails {
		http.Error(w, "the test allows no reads", http.StatusInternalServerError)
		return
	}
	switch fate {
	case Pass:
		forward.ServeHTTP(w, req)
	case Refuse:
		http.Error(w, "the test allows no more writes", http.StatusBadGateway)
	case LoseReply:
		forward.ServeHTTP(httptest.NewRecorder(), req)
		p.mu.Lock()
		p.lost = append(p.lost, req.Clone(req.Context()))
		p.mu.Unlock()
		http.Error(w, "the test has lost the reply", http.StatusBadGateway)
	}
}

// URL is the proxy's address.
func (p *Proxy) URL() string { return p.server.URL }

// Close stops the proxy.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Delay makes each watch event of a resource, such as "pods", arrive that much late.
func (p *Proxy) Delay(resource string, delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delays[resource] = delay
}

// Hold keeps back the watch events of a resource until release is called.
func (p *Proxy) Hold(resource string) (release func()) {
	released := make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held[resource] = released
	return sync.OnceFunc(func() { close(released) })
}

// FailReads answers each list and each new watch of a path with an error, until mend is called.
func (p *Proxy) FailReads(path string) (mend func()) {
	p.unreadable.Store(path, nil)
	return func() { p.unreadable.Delete(path) }
}

// LimitWrites lets so many writes into a namespace pass, events aside, and no
// more, as if the daemon had crashed then. It closes spent at the first refusal.
func (p *Proxy) LimitWrites(namespace string, writes int) (spent <-chan struct{}) {
	refused := make(chan struct{})
	p.Intercept(func(req *http.Request) Fate {
		if !strings.Contains(req.URL.Path, "/"+namespace+"/") || strings.Contains(req.URL.Path, "/events") {
			return Pass
		}
		if writes--; writes >= 0 {
			return Pass
		} else if writes == -1 {
			close(refused)
		}
		return Refuse
	})
	return refused
}

// chunk is a piece of a watch's body, and what it must wait for.
type chunk struct {
	data     []byte
	due      time.Time
	released <-chan struct{} // nil unless it was held
}

func (p *Proxy) tamper(resp *http.Response) error {
	p.renameInResponse(resp)
	if resp.Request.URL.Query().Has("watch") {
		p.delayWatch(resp)
	}
	p.inject(resp)
	return nil
}

func (p *Proxy) delayWatch(resp *http.Response) {
	ctx, resource, upstream := resp.Request.Context(), path.Base(resp.Request.URL.Path), resp.Body
	chunks := make(chan chunk, 1<<14)
	go func() {
		defer close(chunks)
		defer upstream.Close()
		buffer := make([]byte, 32<<10)
		for {
			n, err := upstream.Read(buffer)
			p.mu.Lock()
			next := chunk{data: bytes.Clone(buffer[:n]), due: time.Now().Add(p.delays[resource]), released: p.held[resource]}
			p.mu.Unlock()
			chunks <- next
			if err != nil {
				return
			}
		}
	}()
	reader, writer := io.Pipe()
	go func() {
		defer writer.Close()
		for next := range chunks {
			next.wait(ctx)
			_, _ = writer.Write(next.data) // if the client has gone, the rest is only drained
		}
	}()
	resp.Body = reader
}

func (c chunk) wait(ctx context.Context) {
	if c.released != nil {
		select {
		case <-c.released:
		case <-ctx.Done():
		}
	}
	select {
	case <-time.After(time.Until(c.due)):
	case <-ctx.Done():
	}
}
