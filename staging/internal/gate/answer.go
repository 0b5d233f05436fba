package gate

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reeve-k8s/reeve/staging/internal/prune"
)

// answer is the part that counts of any object, or of a Status.
type answer struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Message string                `json:"message"`
	Details *metav1.StatusDetails `json:"details"`
}

var (
	onlyVersion = prune.Only(reflect.TypeFor[metav1.PartialObjectMetadata](), "metadata.resourceVersion")
	wholeStatus = prune.Without(reflect.TypeFor[metav1.Status]())
)

// bodies spares each write a second copy of its answer, which client-go makes in any case.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// pooledBody gives its buffer back when it is closed.
type pooledBody struct {
	buffer *bytes.Buffer
}

func (b *pooledBody) Read(p []byte) (int, error) {
	if b.buffer == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	return b.buffer.Read(p)
}

func (b *pooledBody) Close() error {
	if b.buffer != nil {
		b.buffer.Reset()
		bodies.Put(b.buffer)
		b.buffer = nil
	}
	return nil
}

// decodeAnswer leaves empty what it cannot read.
func decodeAnswer(body []byte, contentType string) (a answer) {
	if contentType != runtime.ContentTypeProtobuf {
		_ = json.Unmarshal(body, &a)
		return a
	}
	var status metav1.Status
	var object metav1.PartialObjectMetadata
	switch kind, message, err := prune.Unwrap(body, onlyVersion); {
	case err != nil:
	case kind == "Status":
		if _, message, err = prune.Unwrap(body, wholeStatus); err == nil && status.Unmarshal(message) == nil {
			a.Message, a.Details = status.Message, status.Details
		}
	case object.Unmarshal(message) == nil:
		a.Metadata.ResourceVersion = object.ResourceVersion
	}
	return a
}
