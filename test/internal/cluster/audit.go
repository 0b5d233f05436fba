package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

const (
	auditLogFile = "audit.log"
	auditPolicy  = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, userGroups: ["system:masters"]}
  - {level: Metadata}
`
)

// Request is one request, as the API server recorded it.
type Request struct {
	ID, Verb, URI, User, UserAgent string
	// Resource includes the subresource, as in "pods/status".
	Resource, Namespace, Name string
	Code                      int
	// TooLate marks a refusal because the namespace was terminating.
	TooLate bool
	// Message is the server's reason for a failure.
	Message string
	// Open marks the record made when a watch begins. Another is made when it ends.
	Open bool
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s as %s: %d", r.Verb, r.URI, r.User, r.Code)
}

// IsWrite reports whether r tried to change an object, other than to hold the
// Lease or to authenticate.
func (r Request) IsWrite() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) &&
		!slices.Contains([]string{"leases", "tokenreviews", "subjectaccessreviews", "serviceaccounts/token"}, r.Resource)
}

// AuditMark is a place in the audit log.
type AuditMark int64

// AuditMark returns the present end of the audit log.
func (c *Cluster) AuditMark() (AuditMark, error) {
	info, err := os.Stat(c.path(auditLogFile))
	if err != nil {
		return 0, err
	}
	return AuditMark(info.Size()), nil
}

// RequestsSince returns the requests that Reeve has made since mark.
func (c *Cluster) RequestsSince(mark AuditMark) ([]Request, error) {
	return c.RequestsOf(ReeveUser, mark)
}

// RequestsOf returns the requests that a program has made since mark, unless as the administrator.
func (c *Cluster) RequestsOf(program string, mark AuditMark) ([]Request, error) {
	file, err := os.Open(c.path(auditLogFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	log, err := io.ReadAll(io.NewSectionReader(file, int64(mark), 1<<40))
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		// The last line may be half written.
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(`"userAgent":"`+program)) {
			continue
		}
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		requests = append(requests, newRequest(&event))
	}
	return requests, nil
}

func newRequest(event *auditv1.Event) Request {
	r := Request{
		ID: string(event.AuditID), Verb: event.Verb, URI: event.RequestURI, User: event.User.Username, UserAgent: event.UserAgent,
		Open: event.Stage == auditv1.StageResponseStarted,
	}
	if ref := event.ObjectRef; ref != nil {
		r.Resource, r.Namespace, r.Name = strings.TrimSuffix(ref.Resource+"/"+ref.Subresource, "/"), ref.Namespace, ref.Name
	}
	if event.ResponseStatus != nil {
		r.Code, r.Message = int(event.ResponseStatus.Code), event.ResponseStatus.Message
		r.TooLate = apierrors.HasStatusCause(&apierrors.StatusError{ErrStatus: *event.ResponseStatus}, corev1.NamespaceTerminatingCause)
	}
	return r
}
