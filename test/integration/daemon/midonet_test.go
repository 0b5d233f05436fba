package daemon

import (
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// This is here because the cluster of the MidoNet tests cannot do without the CRD.
func TestMidoNetWaitsForReevesCRD(t *testing.T) {
	server := fakemidonet.Start()
	defer server.Close()
	daemon := env.Start(t, "--controllers=midonet", "--midonet-api-url="+server.URL)
	awaitAll := func(state, reason string) {
		for name := range strings.FieldsSeq("node pod service endpoints pusher nodeannotator") {
			daemon.AwaitState(t, "midonet-"+name+"-controller", state, reason)
		}
	}
	awaitAll("waiting", "translations")
	harness.InstallCRDs(t, env.Cluster, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: translations.midonet.org},
		spec: {group: midonet.org, scope: Namespaced, names: {kind: Translation, plural: translations},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	awaitAll("waiting", "apply Reeve's CRD")
	if requests := server.RequestsSince(0); len(requests) > 0 {
		t.Errorf("A waiting controller has sent %v", requests)
	}

	harness.Try(env.Kubectl(t.Context(), "", "apply", "--server-side", "--force-conflicts", "-f", "build/manifests/crds/midonet.org_translations.yaml")).Must(t)
	awaitAll("running", "")
	harness.Space{Env: &env, T: t, Name: "default"}.Await("Translation/service.4.kubernetes", "{.status.conditions[0].status}", "True")
}
