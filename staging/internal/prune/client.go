package prune

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// On the wire, an object is this prefix and a runtime.Unknown: an envelope that names the kind and holds the message.
var prefix = []byte("k8s\x00")

const (
	envelopeMessage protowire.Number = 2
	listItems       protowire.Number = 2
)

// emptied leaves an envelope without its message.
var emptied = whole.within(envelopeMessage)

// NewClient returns a client that is good for one built-in kind, whose objects
// and lists it prunes. An answer in JSON stays whole.
func NewClient(
	config *rest.Config, transport *http.Client, kind schema.GroupVersionKind, mask *Mask,
) (*rest.RESTClient, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = apiPath(kind.Group), new(kind.GroupVersion())
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	config.NegotiatedSerializer = newSerializers(scheme.Codecs, kind.Kind, mask)
	return rest.RESTClientForConfigAndClient(config, transport)
}

func apiPath(group string) string {
	if group == "" {
		return "/api"
	}
	return "/apis"
}

// serializers are those of a generated client, with a pruning one for protobuf.
type serializers struct {
	runtime.NegotiatedSerializer
	mediaTypes []runtime.SerializerInfo
}

func newSerializers(codecs serializer.CodecFactory, kind string, mask *Mask) serializers {
	s := serializers{NegotiatedSerializer: codecs.WithoutConversion()}
	s.mediaTypes = slices.Clone(s.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range s.mediaTypes {
		if info.MediaType == runtime.ContentTypeProtobuf {
			s.mediaTypes[i].Serializer = pruner{Serializer: info.Serializer, masks: map[string]*Mask{
				kind:          mask.within(envelopeMessage),
				kind + "List": mask.within(listItems).within(envelopeMessage),
			}}
		}
	}
	return s
}

func (s serializers) SupportedMediaTypes() []runtime.SerializerInfo { return s.mediaTypes }

// pruner has a mask for each kind that it prunes. Others, such as Status, pass whole.
type pruner struct {
	runtime.Serializer
	masks map[string]*Mask
}

// buffers can be used again at once, since decoding copies.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (p pruner) Decode(
	data []byte, defaults *schema.GroupVersionKind, into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	body, wrapped := bytes.CutPrefix(data, prefix)
	mask := p.masks[kindOf(body)]
	if !wrapped || mask == nil {
		return p.Serializer.Decode(data, defaults, into)
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	var err error
	if *buffer, err = mask.apply(append((*buffer)[:0], prefix...), body); err != nil {
		return nil, nil, fmt.Errorf("pruning an object: %w", err)
	}
	return p.Serializer.Decode(*buffer, defaults, into)
}

// kindOf returns "" for a broken envelope, which the decoder will then describe.
func kindOf(body []byte) string {
	var header runtime.Unknown
	if pruned, err := emptied.apply(nil, body); err != nil || header.Unmarshal(pruned) != nil {
		return ""
	}
	return header.Kind
}

// Unwrap returns the kind of an object on the wire, and what the mask leaves of its message.
func Unwrap(data []byte, mask *Mask) (kind string, message []byte, err error) {
	body, _ := bytes.CutPrefix(data, prefix)
	if body, err = mask.within(envelopeMessage).apply(nil, body); err != nil {
		return "", nil, err
	}
	var envelope runtime.Unknown
	err = envelope.Unmarshal(body)
	return envelope.Kind, envelope.Raw, err
}
