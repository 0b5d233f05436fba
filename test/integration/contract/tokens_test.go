package contract

import (
	"bytes"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func serviceAccountTokens() contract.Scenario {
	const contents, filled = ` {.data.token} {.data.namespace} {.data.ca\.crt}`, `\S+ \S+ \S+`
	ask := func(s contract.Space, name string) {
		s.Create("ServiceAccount/"+name, "{}")
		s.Create("Secret/"+name, objects.TokenSecret(name, ""))
	}
	return contract.Scenario{
		Controller: "serviceaccount-token-controller",
		AsDaemon:   true,
		Flags:      env.KeyFlags(),
		Kinds:      []string{"Secret", "ServiceAccount"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { ask(s, "a") },
			Want: contract.Want{"Secret/a" + contents: filled},
		}, {
			Do:   func(s contract.Space) { ask(s, "b"); s.Patch("Secret/a", "data: {ca.crt: null}") },
			Want: contract.Want{"Secret/a" + contents: filled, "Secret/b" + contents: filled},
		}, {
			Do:   func(s contract.Space) { s.Delete("ServiceAccount/a") },
			Want: contract.Want{"Secret/a": harness.Absent, "Secret/b" + contents: filled},
		}},
		Invariants: map[string]contract.Invariant{
			"a token stays for as long as its account": contract.OnWrite(func(state contract.State, old, current *corev1.Secret) error {
				if old == nil || contract.Get[*corev1.ServiceAccount](state, "ServiceAccount/"+old.Name) == nil {
					return nil
				} else if current == nil || len(old.Data["token"]) > 0 && !bytes.Equal(old.Data["token"], current.Data["token"]) {
					return errors.New("it is deleted or replaced")
				}
				return nil
			}),
		},
	}
}

func legacyTokenCleaner(ca string) contract.Scenario {
	const invalidSince = "kubernetes.io/legacy-token-invalid-since"
	return contract.Scenario{
		Controller:     "legacy-serviceaccount-token-cleaner-controller",
		Flags:          []string{"--legacy-service-account-token-clean-up-period=1ms"},
		Kinds:          []string{"Secret", "ServiceAccount"},
		StockLooksOnce: true, // and then each day
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.Patch("ConfigMap/kube-system/kube-apiserver-legacy-service-account-token-tracking", "data: {since: '2020-01-01'}")
				s.AddPod("user", "", "volumes: [{name: token, secret: {secretName: mounted}}]")
				s.Create("ServiceAccount/app", "secrets: [{name: mounted}, {name: unused}]")
				for _, name := range []string{"mounted", "by-hand", "unused"} {
					s.Create("Secret/"+name, objects.TokenSecret("app", fmt.Sprintf("token: a, namespace: $NS, ca.crt: %q", ca)))
				}
			},
			Want: contract.Want{"Secret/unused {.metadata.labels}": `.*` + invalidSince + `.*`},
		}, {
			// Without the finalizer, the token controller would go on to edit the account.
			Do: func(s contract.Space) {
				s.Patch("Secret/unused", "metadata: {finalizers: [example.com/hold], labels: {"+invalidSince+": '2020-01-01'}}")
			},
			Want: contract.Want{"Secret/unused {.metadata.deletionTimestamp}": ".+"},
		}},
		Invariants: map[string]contract.Invariant{
			"a token that is mounted or made by hand stays valid": contract.OnWrite(func(_ contract.State, old, current *corev1.Secret) error {
				if old != nil && old.Name != "unused" && (current == nil || current.Labels[invalidSince] != "") {
					return errors.New("it is deleted or invalidated")
				}
				return nil
			}),
		},
	}
}
