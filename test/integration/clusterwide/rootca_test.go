package clusterwide

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestTheRootCAFollowsItsFile(t *testing.T) {
	// It has a cluster of its own, since the bundle goes into every namespace.
	e := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	harness.Must(t, e.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
	s, file := e.NewSpace(t), filepath.Join(t.TempDir(), "ca.crt")
	write := func(bundle string) { harness.Must(t, os.WriteFile(file, []byte(bundle), 0o600)) }
	awaitBundle := func(bundle string) {
		s.Await("ConfigMap/kube-root-ca.crt", `{.data.ca\.crt}`, bundle)
		s.Await("Secret/app", `{.data.ca\.crt}`, base64.StdEncoding.EncodeToString([]byte(bundle)))
		if newerRelease {
			awaitOutput(s, "get clustertrustbundles -o jsonpath={.items[*].spec.trustBundle}", strings.TrimSpace(bundle))
		}
	}
	old, next := string(read(t, e.CAFile())), string(read(t, env.CAFile()))
	controllers := []string{"root-ca-certificate-publisher-controller", tokenController}
	if newerRelease {
		controllers = append(controllers, bundlePublisher)
	}
	write(old)
	daemon := start(t, e, controllers, append(e.KeyFlags(), "--root-ca-file="+file)...)
	token := issueToken(s)
	awaitBundle(old)

	wantIgnored := func(bundle, message string) {
		mark := e.Mark(t)
		write(bundle)
		harness.Eventually(t, func(context.Context) error {
			if strings.Count(daemon.Log(), message) < len(controllers) {
				return errors.New("not all controllers have read the file")
			}
			return nil
		})
		s.WantSilence(mark)
	}
	wantIgnored(next+old[:len(old)/2], "Could not reload the CA bundle")

	write(next + old)
	awaitBundle(next + old)
	s.Want("Secret/app", "{.data.token}", base64.StdEncoding.EncodeToString(token))
	wantIgnored(next, "The CA bundle has lost a certificate")
	e.NewSpace(t).Await("ConfigMap/kube-root-ca.crt", `{.data.ca\.crt}`, next+old)
}
