package informers

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// redialPause is doubled at most, by jitter.
const redialPause = time.Second

type informerKey struct{}

// ObserveWatches wraps the transport of the client that informers use. The
// reflector tells nobody when a watch recovers, or when its connection is
// refused, so those two are read off the wire.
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
	report, watching := func(error) {}, req.URL.Query().Has("watch")
	if informer, ok := req.Context().Value(informerKey{}).(*shared); ok {
		report = informer.report
	} else if !watching {
		return o.next.RoundTrip(req)
	}
	for {
		resp, err := o.next.RoundTrip(req)
		if err == nil {
			if resp.StatusCode == http.StatusOK && watching {
				report(nil)
			}
			return resp, nil
		}
		report(err)
		select {
		case <-req.Context().Done():
			return nil, err
		case <-time.After(wait.Jitter(redialPause, 1)):
		}
	}
}

func (o watchObserver) WrappedRoundTripper() http.RoundTripper { return o.next }
