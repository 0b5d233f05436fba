package clusterwide

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	limit    = "ResourceQuota/limit"
	plainPod = "spec: {containers: [{name: a, image: a}]}"
)

// These are where Reeve does more than stock, or waits for a time.
func TestBehaviour(t *testing.T) {
	start(t, &env, ungated, append(env.KeyFlags(), mirrorLimit)...)
	env.InSpaces(t, map[string]func(harness.Space){
		"a quota covers a later CRD":          coversALaterCRD,
		"a leaked charge goes":                releasesALeak,
		"a stuck pod stops counting":          releasesAStuckPod,
		"a bootstrap token expires":           expiresAToken,
		"a token names an impossible account": judgesInvalidAccountNames,
		"a binding comes after its request":   approvesLater,
		"equal ranges are deleted together":   keepsEqualRanges,
		"a mirror is cut short, and repaired": repairsAMirror,
	})
}

func TestQuotaWaitsOnlyForWhatItCounts(t *testing.T) {
	s, proxy := env.NewSpace(t), env.StartProxy(t)
	s.Create("Pod/a", plainPod)
	s.Create("Service/a", "spec: {clusterIP: None}")
	s.Create(limit, "spec: {hard: {pods: 9, services: 9}}")
	mend := proxy.FailReads("/api/v1/services")
	daemon := env.StartAt(t, proxy.URL(), "--use-service-account-credentials", "--controllers=resourcequota", "--leader-elect=false")
	s.AwaitYAML(limit, "{.status.used}", "pods: '1'")
	daemon.AwaitState(t, "resourcequota-controller", "failing", "cannot watch services")
	s.Delete("Pod/a")
	s.AwaitYAML(limit, "{.status.used}", "pods: '0'")
	mend()
	s.AwaitYAML(limit, "{.status.used}", "{pods: '0', services: '1'}")
}

func coversALaterCRD(s harness.Space) {
	gadget := objects.Custom{Kind: "Gadget", Group: s.Name + ".example.com"}
	key := "count/" + gadget.Resource().GroupResource().String()
	s.Create(limit, "spec: {hard: {secrets: 1, "+key+": 1}}")
	s.AwaitYAML(limit, "{.status.used}", "secrets: '0'")
	harness.InstallCRDs(s.T, s.Cluster, gadget.CRD())
	s.AwaitYAML(limit, "{.status.used}", "{secrets: '0', "+key+": '0'}")
	gadgets := s.Dynamic.Resource(gadget.Resource()).Namespace(s.Name)
	harness.Try(gadgets.Create(s.T.Context(), gadget.New(s.Name, "a", 0), metav1.CreateOptions{})).Must(s.T)
	if _, err := gadgets.Create(s.T.Context(), gadget.New(s.Name, "b", 0), metav1.CreateOptions{}); !apierrors.IsForbidden(err) {
		s.T.Errorf("A second gadget gives %v", err)
	}
	harness.Must(s.T, gadgets.Delete(s.T.Context(), "a", metav1.DeleteOptions{}))
	s.AwaitYAML(limit, "{.status.used}", "{secrets: '0', "+key+": '0'}")
}

func releasesALeak(s harness.Space) {
	s.Create("Pod/a", plainPod)
	s.Create("Pod/b", plainPod)
	s.Create(limit, "spec: {hard: {pods: 9}}")
	s.Await(limit, "{.status.used.pods}", "2")
	// Admission charges for a create that then finds its name taken.
	harness.Eventually(s.T, func(context.Context) error {
		if err := s.TryCreate("Pod/a", plainPod); !apierrors.IsAlreadyExists(err) || s.Read(limit, "{.status.used.pods}") != "3" {
			return fmt.Errorf("nothing has leaked: %w", err)
		}
		return nil
	})
	// Until its time is up, that looks like the charge of a pod that is on its way.
	s.Delete("Pod/b")
	s.Await(limit, "{.status.used.pods}", "2")
	s.Await(limit, "{.status.used.pods}", "1")
}

func releasesAStuckPod(s harness.Space) {
	s.Create("Pod/a", "spec: {nodeName: gone, terminationGracePeriodSeconds: 1, containers: [{name: a, image: a}]}")
	s.Create(limit, "spec: {hard: {pods: 9, count/pods: 9}}")
	s.AwaitYAML(limit, "{.status.used}", "{pods: '1', count/pods: '1'}")
	s.Delete("Pod/a")
	s.AwaitYAML(limit, "{.status.used}", "{pods: '0', count/pods: '1'}")
}

func expiresAToken(s harness.Space) {
	id := rand.String(6)
	token, signature := "Secret/kube-system/bootstrap-token-"+id, "{.data.jws-kubeconfig-"+id+"}"
	s.Create(token, objects.BootstrapToken(id, password, ""))
	awaitField(s, clusterInfo, signature)
	s.Patch(token, fmt.Sprintf("stringData: {expiration: '%s'}", time.Now().Add(3*time.Second).Format(time.RFC3339)))
	s.Await(token, "", harness.Absent)
	s.Await(clusterInfo, signature, "")
}

// Stock asks the API server for the account. It gets no answer for a name that cannot be part of a path.
func judgesInvalidAccountNames(s harness.Space) {
	s.Create("Secret/kept", objects.TokenSecret("a/b", ""))
	s.Create("Secret/deleted", objects.TokenSecret("Not_Valid", ""))
	s.Await("Secret/deleted", "", harness.Absent)
	s.AwaitEvent("Secret/kept", "Warning", "ServiceAccountNotFound", `"a/b" is not the name of a ServiceAccount`)
	s.LetLeaderRun(s.T)
	s.Want("Secret/kept", "{.data}", "")
	s.Delete("Secret/kept")
}

func approvesLater(s harness.Space) {
	mark := s.Mark(s.T)
	s.Run(fmt.Sprintf("apiVersion: certificates.k8s.io/v1\nkind: %s\nmetadata: {name: %s}\n%s", csrKind, s.Name, objects.ClientCSR(kubeletClient)), "create", "--as=late", "-f", "-")
	s.LetLeaderRun(s.T)
	for _, write := range s.WritesSince(s.T, mark, "") {
		if write.Name == s.Name {
			s.T.Errorf("Without a binding, Reeve sent %s", write)
		}
	}
	s.Run("", "create", "clusterrolebinding", s.Name, "--user=late", "--clusterrole=system:certificates.k8s.io:certificatesigningrequests:nodeclient")
	awaitField(s, csrKind+"/"+s.Name, "{.status.certificate}")
}

func keepsEqualRanges(s harness.Space) {
	const ready = "{.status.conditions[0].status}"
	ranges := []string{"ServiceCIDR/" + s.Name + "-a", "ServiceCIDR/" + s.Name + "-b"}
	for _, name := range ranges {
		s.Create(name, "spec: {cidrs: [10.97.0.0/24]}")
		s.Await(name, ready, "True")
	}
	harness.Eventually(s.T, func(context.Context) error {
		return s.TryCreate("Service/user", "spec: {ports: [{port: 80}], clusterIP: 10.97.0.1}")
	})
	for _, name := range ranges {
		s.Delete(name)
	}
	for _, name := range ranges {
		s.Await(name, ready, "False")
	}
	s.Delete("Service/user")
	for _, name := range ranges {
		s.Await(name, "", harness.Absent)
	}
}

func repairsAMirror(s harness.Space) {
	s.Create("Service/db", "spec: {clusterIP: None}")
	s.Create("Endpoints/db", "subsets: [{addresses: [{ip: 10.0.0.1}, {ip: 10.0.0.2}, {ip: 10.0.0.3}, {ip: 10.0.0.4}, {ip: 10.0.0.5}]}]")
	s.AwaitEvent("Endpoints/db", "Warning", "TooManyAddressesToMirror", "more than 4")
	s.Run("", "delete", "endpointslices", "--all")
	harness.Eventually(s.T, func(ctx context.Context) error {
		mirrors, err := s.ReadAll(ctx, "EndpointSlice", "{.endpoints[*].addresses[0]}")
		if err == nil && strings.Join(mirrors, ", ") != "10.0.0.1 10.0.0.2 10.0.0.3 10.0.0.4" {
			return fmt.Errorf("the mirrors are %q", mirrors)
		}
		return err
	})
}
