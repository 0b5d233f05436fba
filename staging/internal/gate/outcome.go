package gate

import (
	"bytes"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/apirequest"
	"github.com/reeve-k8s/reeve/staging/internal/informers"
)

// RaiseFloors wraps the transport to the API server that the caches watch. It raises a sync's floors by the answer to
// each write. Put it behind the gate, so that it sees only the writes that are sent.
func RaiseFloors(next http.RoundTripper) http.RoundTripper { return floorRaiser{next: next} }

type floorRaiser struct {
	next http.RoundTripper
}

func (t floorRaiser) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t floorRaiser) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	attempt := syncOf(req.Context())
	if attempt == nil || isRead(req) || req.URL.Query().Has("dryRun") {
		return resp, err
	}
	info := apirequest.Info(req)
	refused := err == nil && resp.StatusCode >= http.StatusMultipleChoices &&
		resp.StatusCode < http.StatusInternalServerError
	if info == nil || refused {
		return resp, err
	}
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	if !attempt.floors.covers(resource) {
		return resp, err
	}

	// Without a readable answer the floor names no event, and only a catch-up reaches it.
	var floor informers.Floor
	var a answer
	if err == nil {
		body := bodies.Get().(*bytes.Buffer)
		_, err = body.ReadFrom(resp.Body)
		_ = resp.Body.Close()
		resp.Body = &pooledBody{buffer: body}
		a = decodeAnswer(body.Bytes(), resp.Header.Get("Content-Type"))
	}
	switch {
	case err != nil:
		resp = nil
	case resp.StatusCode >= http.StatusInternalServerError:
		// A webhook that is down fails each write in this way, before anything is stored.
		if strings.Contains(a.Message, "failed calling webhook") {
			return resp, nil
		}
	case info.Verb == "delete" && a.Details != nil:
		floor.Deleted = informers.Object{ObjectName: cache.NewObjectName(info.Namespace, info.Name), UID: a.Details.UID}
	case info.Verb != "deletecollection":
		floor.Version = informers.ParseRevision(a.Metadata.ResourceVersion)
	}
	attempt.floors.raise(attempt.key, resource, floor)
	return resp, err
}
