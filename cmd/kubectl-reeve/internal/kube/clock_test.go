package kube

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
)

func TestTheClockIsTheServers(t *testing.T) {
	then := time.Now().Add(-time.Hour)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", then.UTC().Format(http.TimeFormat))
		http.NotFound(w, r)
	}))
	defer server.Close()
	c, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if served, err := c.Serves(t.Context(), plantv1.Resource); served || err != nil {
		t.Fatal(served, err)
	}
	if off := c.Clock.Since(then).Abs(); off > time.Minute {
		t.Errorf("The clock is %s from the server's", off)
	}
}
