// Package fakeapi is a source of watch events, for clusters too large for a
// real API server on a small machine. It serves discovery, streamed lists, gets,
// creates, updates and merge patches of the built-in kinds, in protobuf. It does
// not default, validate or authorize, and has no history, plain list or delete.
package fakeapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
)

var (
	codec       = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	errModified = errors.New("the object has been modified")
)

// Server listens on loopback, with TLS and HTTP/2 as a real one does.
type Server struct {
	*httptest.Server
	stores map[schema.GroupVersionKind]*store
}

// Start returns a server with no objects. It has the resources of a real server's discovery, as far as client-go
// knows their kinds. The caller must Close it.
func Start(discovered []*metav1.APIResourceList) *Server {
	s, mux := &Server{stores: map[schema.GroupVersionKind]*store{}}, http.NewServeMux()
	var groups metav1.APIGroupList
	for _, list := range discovered {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil || !scheme.Scheme.IsVersionRegistered(groupVersion) {
			continue
		}
		root := "/api/v1"
		if groupVersion.Group != "" {
			root = "/apis/" + list.GroupVersion
			only := metav1.GroupVersionForDiscovery{GroupVersion: list.GroupVersion, Version: groupVersion.Version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: groupVersion.Group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
		}
		for _, resource := range list.APIResources {
			s.route(mux, root, groupVersion, resource)
		}
		serveJSON(mux, root, list)
	}
	serveJSON(mux, "/api", metav1.APIVersions{Versions: []string{"v1"}})
	serveJSON(mux, "/apis", groups)
	serveJSON(mux, "/version", version.Info{GitVersion: "v1.37.0"})
	serveJSON(mux, "/readyz", "ok")
	mux.HandleFunc("POST /api/v1/namespaces/kube-system/serviceaccounts/{name}/token", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, authenticationv1.TokenRequest{Status: authenticationv1.TokenRequestStatus{Token: "any", ExpirationTimestamp: metav1.NewTime(time.Now().Add(time.Hour))}})
	})
	s.Server = httptest.NewUnstartedServer(mux)
	s.EnableHTTP2 = true
	s.StartTLS()
	return s
}

// Put creates obj without a request, and gives it a UID and a version.
func (s *Server) Put(_ context.Context, obj runtime.Object) error {
	kinds, _, err := scheme.Scheme.ObjectKinds(obj)
	if err == nil {
		_, err = s.stores[kinds[0]].put(obj)
	}
	return err
}

func (s *Server) route(mux *http.ServeMux, root string, groupVersion schema.GroupVersion, served metav1.APIResource) {
	kind, resource := groupVersion.WithKind(served.Kind), groupVersion.WithResource(served.Name)
	st := &store{kind: kind, resource: resource, version: 1, entries: map[string]*entry{}}
	s.stores[kind] = st
	collection := root + "/" + resource.Resource
	if served.Namespaced {
		mux.HandleFunc("GET "+collection, st.serveWatch)
		collection = root + "/namespaces/{namespace}/" + resource.Resource
	}
	mux.HandleFunc("GET "+collection, st.serveWatch)
	mux.HandleFunc("POST "+collection, answer(st.write))
	mux.HandleFunc("PUT "+collection+"/{name}", answer(st.write))
	mux.HandleFunc("PUT "+collection+"/{name}/status", answer(st.write))
	mux.HandleFunc("PATCH "+collection+"/{name}", answer(st.patch))
	mux.HandleFunc("GET "+collection+"/{name}", answer(func(req *http.Request) (*entry, error) {
		return st.get(cache.NewObjectName(req.PathValue("namespace"), req.PathValue("name")))
	}))
}

func (s *store) write(req *http.Request) (*entry, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	obj, err := runtime.Decode(codec, body)
	if err != nil {
		return nil, err
	}
	obj.(metav1.Object).SetNamespace(req.PathValue("namespace"))
	if strings.HasSuffix(req.URL.Path, "/status") {
		old, err := s.decoded(req)
		if err != nil {
			return nil, err
		}
		reflect.ValueOf(obj).Elem().FieldByName("Spec").Set(reflect.ValueOf(old).Elem().FieldByName("Spec"))
	}
	return s.put(obj)
}

func (s *store) patch(req *http.Request) (*entry, error) {
	old, err := s.decoded(req)
	if err != nil {
		return nil, err
	}
	patch, readErr := io.ReadAll(req.Body)
	before, encodeErr := json.Marshal(old)
	after, patchErr := jsonpatch.MergePatch(before, patch)
	obj, decodeErr := runtime.Decode(scheme.Codecs.UniversalDeserializer(), after)
	if err := cmp.Or(readErr, encodeErr, patchErr, decodeErr); err != nil {
		return nil, err
	}
	return s.put(obj)
}

func (s *store) decoded(req *http.Request) (runtime.Object, error) {
	found, err := s.get(cache.NewObjectName(req.PathValue("namespace"), req.PathValue("name")))
	if err != nil {
		return nil, err
	}
	return runtime.Decode(codec, found.encoded)
}

func answer(handle func(*http.Request) (*entry, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		found, err := handle(req)
		if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
			refusal.ErrStatus.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Status"))
			w.WriteHeader(int(refusal.ErrStatus.Code))
			_, _ = w.Write(encode(&refusal.ErrStatus))
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			_, _ = w.Write(found.encoded)
		}
	}
}

func serveJSON[T any](mux *http.ServeMux, path string, document T) {
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, document) })
}

func writeJSON[T any](w http.ResponseWriter, document T) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_ = json.NewEncoder(w).Encode(document)
}

func encode(obj runtime.Object) []byte {
	encoded, err := runtime.Encode(codec, obj)
	utilruntime.Must(err) // every built-in kind has this encoding
	return encoded
}
