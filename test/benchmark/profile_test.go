package benchmark

import (
	"context"
	"flag"
	"fmt"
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
		err := daemon.Await(b.Context(), "it serves", func(ctx context.Context) error {
			_, _, err := daemon.Get(ctx, "/healthz")
			return err
		})
		if err == nil {
			_, body, err = daemon.Get(b.Context(), fmt.Sprint("/debug/pprof/profile?seconds=", *profileSeconds))
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(*profiles, path.Base(b.Name())+".pprof"), []byte(body), 0o600)
		}
		if err != nil {
			b.Error(err)
		}
	}()
	return func() { <-done }
}
