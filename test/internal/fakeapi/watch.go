package fakeapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
)

// backlog is how many events a watcher may lag by, before it holds up writers.
const backlog = 1024

// serveWatch begins with what exists, whatever version is asked for, and never ends of itself.
func (s *store) serveWatch(w http.ResponseWriter, req *http.Request) {
	query, namespace := req.URL.Query(), req.PathValue("namespace")
	if query.Get("limit") == "1" {
		s.serveVersion(w)
		return
	}
	byLabels, labelsErr := labels.Parse(query.Get("labelSelector"))
	byFields, fieldsErr := fields.ParseSelector(query.Get("fieldSelector"))
	if errors.Join(labelsErr, fieldsErr) != nil || !query.Has("watch") {
		http.Error(w, "only watches with valid selectors are served", http.StatusBadRequest)
		return
	}
	name, byName := byFields.RequiresExactMatch(metav1.ObjectNameField)
	subscriber := watcher{events: make(chan event, backlog), done: req.Context().Done(), wants: func(e *entry) bool {
		return (namespace == "" || e.name.Namespace == namespace) && (!byName || e.name.Name == name) && byLabels.Matches(e.labels)
	}}
	existing, version := s.subscribe(subscriber)

	send := sender(w, req.Header.Get("Accept"))
	for _, e := range existing {
		send(event{watch.Added, e})
	}
	if query.Has("sendInitialEvents") {
		send(event{watch.Bookmark, s.endOfList(version)})
	}
	for http.NewResponseController(w).Flush() == nil {
		select {
		case e := <-subscriber.events:
			send(e)
		case <-subscriber.done:
			return
		}
	}
}

// sender writes events as the client accepts them. A write fails only once the request has ended.
func sender(w http.ResponseWriter, accept string) func(event) {
	if !strings.Contains(accept, runtime.ContentTypeProtobuf) {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		return func(e event) {
			_ = json.NewEncoder(w).Encode(metav1.WatchEvent{Type: string(e.kind), Object: runtime.RawExtension{Object: e.object()}})
		}
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	frames := protobuf.LengthDelimitedFramer.NewFrameWriter(w)
	onlyMetadata := strings.Contains(accept, "as=PartialObjectMetadata")
	return func(e event) {
		encoded := e.encoded
		if onlyMetadata {
			partial := meta.AsPartialObjectMetadata(e.object().(metav1.Object))
			partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
			encoded = encode(partial)
		}
		frame, err := (&metav1.WatchEvent{Type: string(e.kind), Object: runtime.RawExtension{Raw: encoded}}).Marshal()
		utilruntime.Must(err)
		_, _ = frames.Write(frame)
	}
}

func (e *entry) object() runtime.Object {
	obj, err := runtime.Decode(codec, e.encoded)
	utilruntime.Must(err) // it is our own encoding
	return obj
}

// serveVersion answers the list with which a new leader reads the current version.
func (s *store) serveVersion(w http.ResponseWriter) {
	s.mu.Lock()
	list := metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(s.version)}}
	s.mu.Unlock()
	list.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList"))
	writeJSON(w, list)
}

func (s *store) endOfList(version string) *entry {
	bookmark, err := scheme.Scheme.New(s.kind)
	utilruntime.Must(err)
	meta := bookmark.(metav1.Object)
	meta.SetResourceVersion(version)
	meta.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	return s.newEntry(bookmark)
}
