package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// ServerClock keeps the API server's time, to the second, so that a laptop whose
// clock is wrong does not take a live Lease for an expired one.
type ServerClock struct {
	offset atomic.Int64
}

// Now implements clock.PassiveClock.
func (c *ServerClock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// Since implements clock.PassiveClock.
func (c *ServerClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

func (c *ServerClock) follow(next http.RoundTripper) http.RoundTripper { return dateReader{c, next} }

type dateReader struct {
	clock *ServerClock
	next  http.RoundTripper
}

func (r dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			r.clock.offset.Store(int64(time.Until(date)))
		}
	}
	return response, err
}
