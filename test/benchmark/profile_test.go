package benchmark

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

var (
	profiles       = flag.String("profiles", "", "A folder for profiles of Reeve's CPU at work. Taking them spoils the figures.")
	profileSeconds = flag.Int("profile-seconds", 10, "How long each of those profiles is.")
)

// profile starts a CPU profile of Reeve, if -profiles asks for it. The function that it returns waits for the end.
func profile(b *testing.B, who contender, daemon *cluster.Reeve) (wait func()) {
	b.Helper()
	if *profiles == "" || who != reeve {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		var body string
		// A daemon that has only just started refuses its clients.
		err := daemon.Await(b.Context(), "it gives a profile", func(ctx context.Context) (err error) {
			var code int
			code, body, err = daemon.Get(ctx, fmt.Sprint("/debug/pprof/profile?seconds=", *profileSeconds))
			if err == nil && code != http.StatusOK {
				return errors.New(body)
			}
			return err
		})
		if err == nil {
			err = os.WriteFile(filepath.Join(*profiles, path.Base(b.Name())+".pprof"), []byte(body), 0o600)
		}
		if err != nil {
			b.Error(err)
		}
	}()
	return func() { <-done }
}
