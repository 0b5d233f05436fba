package contract

import (
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func init() {
	const clusterInfo, token = "ConfigMap/kube-public/cluster-info", "Secret/kube-system/bootstrap-token-$ID" //nolint:gosec // these are names
	const signature, signed = clusterInfo + " {.data.jws-kubeconfig-$ID", `[\w-]+\.\.[\w-]+`
	add := func(s contract.Space, suffix string) {
		s.Create(token+suffix, objects.BootstrapToken("$ID"+suffix, "0123456789abcdef", ""))
	}
	scenarios = append(scenarios, contract.Scenario{
		Controller: "bootstrap-signer-controller",
		Kinds:      []string{"Secret", "ConfigMap"},
		Shared:     clusterInfo,
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { add(s, "a") },
			Want: contract.Want{signature + "a}": signed},
		}, {
			Do:   func(s contract.Space) { add(s, "b"); s.Delete(token + "a") },
			Want: contract.Want{signature + "a}": "", signature + "b}": signed},
		}},
		Invariants: map[string]contract.Invariant{
			"the kubeconfig stays": contract.OnWrite(func(_ contract.State, old, current *corev1.ConfigMap) error {
				if old != nil && old.Name == "cluster-info" && (current == nil || current.Data["kubeconfig"] != old.Data["kubeconfig"]) {
					return errors.New("it has changed")
				}
				return nil
			}),
		},
	})
}

func init() {
	const token, past, future = "Secret/kube-system/$NS-", "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z" //nolint:gosec // as above
	add := func(s contract.Space, name, expiration string) {
		s.Create(token+name, objects.BootstrapToken("abcdef", "0123456789abcdef", "expiration: '"+expiration+"'"))
	}
	scenarios = append(scenarios, contract.Scenario{
		Controller: "token-cleaner-controller",
		Kinds:      []string{"Secret"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { add(s, "lasting", ""); add(s, "valid", future); add(s, "expired", past) },
			Want: contract.Want{token + "expired": harness.Absent},
		}, {
			Do:   func(s contract.Space) { add(s, "malformed", "tomorrow") },
			Want: contract.Want{token + "malformed": harness.Absent},
		}, {
			Do:   func(s contract.Space) { s.Patch(token+"valid", "stringData: {expiration: '"+past+"'}") },
			Want: contract.Want{"Secret {.metadata.name}": "$NS-lasting"},
		}},
		Invariants: map[string]contract.Invariant{
			"a valid token stays": contract.OnWrite(func(_ contract.State, old, current *corev1.Secret) error {
				if current == nil && strings.HasPrefix(future, string(old.Data["expiration"])) {
					return errors.New("it has not expired")
				}
				return nil
			}),
		},
	})
}
