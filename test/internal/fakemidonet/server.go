// Package fakemidonet is a model of MidoNet's REST API, and of what its agents
// do with a packet. It follows MidoNet 5.6's source, and has never been compared
// with a running server.
//
// The API leaves out:
//   - 415: a wrong media type is always 406. Replies name no MidoNet media type.
//   - All lists but those of hosts and of a chain's rules, and so ?tenant_id=.
//   - Most keys that Reeve does not send, and the check that a body's values have the right types.
//   - The collapse of duplicate NAT targets.
//   - The 404 for deleting from a MAC table that never had an entry.
//   - Concurrency and time: no race is lost, no read times out and no token expires unless a test says so.
//
// Connect leaves out:
//   - Bindings, tunnel zones, dead hosts, MAC and ARP tables, and adminStateUp.
//   - The filters of ports and routers, and a bridge's outbound filter.
//   - Gateways and weights of routes, ICMP, fragments, and all conditions but protocol, addresses and ports.
//   - All but the first address and port of a NAT target, and static NAT.
//   - State that outlives one request and its reply, and the delay before an agent sees a write.
package fakemidonet

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
)

const basePath = "/midonet-api"

// Request is one call of the API.
type Request struct {
	// Path is below the API's base.
	Method, Path string
}

func (r Request) String() string { return r.Method + " " + r.Path }

// IsWrite reports whether r tried to change the topology.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && r.Path != "/login" }

// Fault is what happens in place of the right answer. The zero value is no fault.
type Fault struct {
	// Code and Body are the answer, and the request has no effect.
	Code int
	Body string
	// LoseReply carries the request out, and then cuts the connection.
	LoseReply bool
}

// Server serves one Topology on loopback.
type Server struct {
	// URL is the API's base.
	URL  string
	http *httptest.Server

	mu         sync.Mutex
	topology   *Topology
	requests   []Request
	fault      func(Request) Fault
	afterWrite func(Request, *Topology)
	// credentials is empty for the default provider, which accepts everything.
	credentials, token string
}

// Start returns a server with no hosts and no resources. The caller must Close it.
func Start() *Server {
	s := &Server{topology: NewTopology()}
	s.http = httptest.NewServer(http.StripPrefix(basePath, http.HandlerFunc(s.serve)))
	s.URL = s.http.URL + basePath
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// With calls use between two requests.
func (s *Server) With(use func(*Topology)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(s.topology)
}

// Check is With for a function that can fail.
func (s *Server) Check(check func(*Topology) error) (err error) {
	s.With(func(t *Topology) { err = check(t) })
	return err
}

// Inject has fault decide the fate of each request. nil ends that.
func (s *Server) Inject(fault func(Request) Fault) {
	s.With(func(*Topology) { s.fault = fault })
}

// AfterEachWrite calls observe after each write, and before the next request. nil ends that.
func (s *Server) AfterEachWrite(observe func(Request, *Topology)) {
	s.With(func(*Topology) { s.afterWrite = observe })
}

// RequireLogin makes the server act as with Keystone, and ends the current token.
func (s *Server) RequireLogin(user, password, project string) {
	s.With(func(*Topology) { s.credentials, s.token = user+":"+password+":"+project, uuid.NewString() })
}

// Token returns the one token that is valid.
func (s *Server) Token() (token string) {
	s.With(func(*Topology) { token = s.token })
	return token
}

// Mark returns the present end of the log of requests.
func (s *Server) Mark() (mark int) {
	s.With(func(*Topology) { mark = len(s.requests) })
	return mark
}

// RequestsSince returns the requests that came after mark.
func (s *Server) RequestsSince(mark int) (requests []Request) {
	s.With(func(*Topology) { requests = slices.Clone(s.requests[mark:]) })
	return requests
}

// WritesSince returns the writes among RequestsSince.
func (s *Server) WritesSince(mark int) []Request {
	return slices.DeleteFunc(s.RequestsSince(mark), func(r Request) bool { return !r.IsWrite() })
}

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the client has gone, and so nothing happens
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	request := Request{Method: req.Method, Path: req.URL.Path}
	s.requests = append(s.requests, request)
	var fault Fault
	if s.fault != nil {
		fault = s.fault(request)
	}
	if fault.Code != 0 {
		w.WriteHeader(fault.Code)
		_, _ = io.WriteString(w, fault.Body)
		return
	}

	result := s.answer(req, body)
	if request.IsWrite() && s.afterWrite != nil {
		s.afterWrite(request, s.topology)
	}
	if fault.LoseReply {
		panic(http.ErrAbortHandler)
	}
	if result.location != "" {
		w.Header().Set("Location", s.URL+result.location)
	}
	w.WriteHeader(result.code)
	if result.body != nil {
		_ = json.NewEncoder(w).Encode(result.body)
	}
}

func (s *Server) answer(req *http.Request, body []byte) answer {
	user, password, _ := req.BasicAuth()
	switch {
	case req.URL.Path == "/login" && s.credentials == "":
		return found(Fields{"key": "00000000", "expires": nil})
	case req.URL.Path == "/login" && s.credentials == user+":"+password+":"+req.Header.Get("X-Auth-Project"):
		return found(Fields{"key": s.token, "expires": "Fri, 25-12-2026 10:00:00 UTC"})
	case s.credentials != "" && (req.URL.Path == "/login" || req.Header.Get("X-Auth-Token") != s.token):
		return refusal(http.StatusUnauthorized, "Authentication failed")
	}
	if want, known := typeAt(req.URL.Path, req.Method); known && req.Method != http.MethodDelete {
		have := req.Header.Get("Content-Type")
		if req.Method == http.MethodGet {
			have = req.Header.Get("Accept")
		}
		if !strings.EqualFold(have, fmt.Sprintf("application/vnd.org.midonet.%s+json", want)) {
			return refusal(http.StatusNotAcceptable, "Not acceptable")
		}
	}
	return s.topology.handle(req.Method, req.URL.Path, body)
}

type answer struct {
	code     int
	location string
	body     any
}

var done = answer{code: http.StatusNoContent}

func found(body any) answer { return answer{code: http.StatusOK, body: body} }

func refusal(code int, message string) answer {
	return answer{code: code, body: Fields{"message": message, "code": code}}
}

func notFound(what string) answer { return refusal(http.StatusNotFound, "There is no "+what) }

func violation(property, message string) answer {
	return answer{code: http.StatusBadRequest, body: Fields{
		"message": "Validation error(s) found", "code": http.StatusBadRequest, "violations": []Fields{{"property": property, "message": message}},
	}}
}
