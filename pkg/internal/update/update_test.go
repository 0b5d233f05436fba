package update

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestAnUpdateOnANewerServerKeepsUnknownFields(t *testing.T) {
	const (
		live = `{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"finalizers":["a","b"],"name":"pv","resourceVersion":"2"},"spec":{"new":1}}`
		// It has the version that was judged, so the server would refuse it.
		want = `{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"finalizers":["b"],"name":"pv","resourceVersion":"1"},"spec":{"new":1}}`
	)
	puts := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if body, _ := io.ReadAll(req.Body); req.Method == http.MethodPut {
			puts <- string(body)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, live)
	}))
	defer server.Close()
	client := Client[*corev1.PersistentVolume]{
		REST: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}).CoreV1().RESTClient(), Resource: "persistentvolumes", NewerServer: true,
	}
	cached := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv", ResourceVersion: "1", Finalizers: []string{"a", "b"}}}
	if err := client.SetFinalizer(t.Context(), cached, "a", false); err != nil {
		t.Fatal(err)
	}
	if have := <-puts; have != want {
		t.Errorf("It has sent %s", have)
	}
}
