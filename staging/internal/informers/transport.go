package informers

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// redialPause is doubled at most, by jitter.
	redialPause = time.Second
	// punctuality is how close to its timeout a watch must end, to have ended for that reason.
	punctuality = 2 * time.Second
)

type informerKey struct{}

// ObserveWatches wraps the transport of the client that informers use. The
// reflector tells nobody when a watch breaks or recovers, or when its connection
// is refused, so those are read off the wire.
//
// It also redials a server that cannot be reached. The reflector's own back-off
// grows to a minute, for which a cache would stay stale after the outage. That
// still applies to a server that answers with an error, and may be overloaded.
func ObserveWatches(next http.RoundTripper) http.RoundTripper {
	return watchObserver{next: next}
}

type watchObserver struct {
	next http.RoundTripper
}

func (o watchObserver) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	informer, ok := ctx.Value(informerKey{}).(*Cache)
	if !ok {
		return o.next.RoundTrip(req)
	}
	for {
		resp, err := informer.send(req, o.next)
		if err == nil {
			return resp, nil
		}
		informer.report(err)
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(wait.Jitter(redialPause, 1)):
		}
	}
}

func (o watchObserver) WrappedRoundTripper() http.RoundTripper { return o.next }

// send makes one try at a list or a watch.
func (c *Cache) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	ctx, query := req.Context(), req.URL.Query()
	// Lists wait too, or one from a restored etcd would supply the newest write, and confirm the other caches.
	if err := c.set.awaitConfirmation(ctx); err != nil {
		return nil, err
	}
	watching := query.Has("watch")
	if !watching || query.Has("sendInitialEvents") {
		c.setResumption(resumption{})
	}
	switch how := c.getResumption(); {
	case how.relist:
		return expired(req), nil
	case how.from != 0 && how.from < ParseRevision(query.Get("resourceVersion")):
		query.Set("resourceVersion", how.from.String())
		req = req.Clone(ctx)
		req.URL.RawQuery = query.Encode()
	}

	resp, err := next.RoundTrip(req)
	switch {
	case ctx.Err() != nil:
	case err != nil || resp.StatusCode >= http.StatusInternalServerError: // a proxy answers for a server that is down
		c.interrupt()
	case watching && resp.StatusCode == http.StatusOK:
		c.setResumption(resumption{})
		c.report(nil)
		seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")) // without a timeout, any end is a break
		resp.Body = &stream{
			body:     resp.Body,
			events:   batchingReader{Reader: resp.Body, stopped: ctx.Done()},
			ctx:      ctx,
			informer: c,
			timeout:  time.Now().Add(time.Duration(seconds) * time.Second),
		}
	}
	return resp, err
}

func (c *Cache) getResumption() resumption {
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	return c.resumption
}

func (c *Cache) setResumption(how resumption) {
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	c.resumption = how
}

// expired is the answer that makes a reflector list again.
func expired(req *http.Request) *http.Response {
	const status = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410,"message":"the cache could not be confirmed"}`
	return &http.Response{
		Request: req, StatusCode: http.StatusGone,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(strings.NewReader(status)),
	}
}

// stream is the body of a watch. Any end but the one at its timeout is a break.
type stream struct {
	body     io.Closer
	events   batchingReader
	ctx      context.Context
	informer *Cache
	timeout  time.Time
	ended    sync.Once
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.events.Read(p)
	if err != nil {
		s.end(errors.Is(err, io.EOF) && time.Since(s.timeout).Abs() < punctuality)
	}
	return n, err
}

func (s *stream) Close() error {
	s.end(false)
	return s.body.Close()
}

func (s *stream) end(timedOut bool) {
	s.ended.Do(func() {
		if !timedOut && s.ctx.Err() == nil {
			s.informer.interrupt()
		}
	})
}
