package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

type csr = certificatesv1.CertificateSigningRequest

const (
	csrKind   = "CertificateSigningRequest"
	csrPrefix = csrKind + "/$NS-"
	// outcome is followed by the certificate, in base64.
	outcome, issued = " {.status.conditions[*].type}:{.status.certificate}", "Approved:.+"
)

func request(s contract.Space, name, signer string) {
	s.Create(csrPrefix+name, objects.ClientCSR(signer))
}

// decide takes further fields of the condition.
func decide(s contract.Space, name, verdict string, fields ...string) {
	s.Patch(csrPrefix+name, fmt.Sprintf("status: {conditions: [{type: %s, status: 'True', %s}]}", verdict, strings.Join(fields, ", ")), "approval")
}

func hasCondition(request *csr, kind certificatesv1.RequestConditionType) bool {
	return request != nil && slices.ContainsFunc(request.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool { return c.Type == kind })
}

func csrSigning() contract.Scenario {
	const client = certificatesv1.KubeAPIServerClientSignerName
	return contract.Scenario{
		Controller: "certificatesigningrequest-signing-controller",
		Flags:      env.KeyFlags(),
		Kinds:      []string{csrKind},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				for _, name := range []string{"first", "denied", "later"} {
					request(s, name, client)
				}
				decide(s, "denied", "Denied")
				decide(s, "first", "Approved")
			},
			Want: contract.Want{csrPrefix + "first" + outcome: issued},
		}, {
			Do: func(s contract.Space) {
				request(s, "invalid", certificatesv1.KubeletServingSignerName)
				decide(s, "invalid", "Approved")
			},
			Want: contract.Want{csrPrefix + "invalid" + outcome: "Approved Failed:"},
		}, {
			Do:   func(s contract.Space) { decide(s, "later", "Approved") },
			Want: contract.Want{csrPrefix + "later" + outcome: issued, csrPrefix + "denied" + outcome: "Denied:"},
		}},
		Invariants: map[string]contract.Invariant{
			"only a valid request that is approved is signed": contract.OnWrite(func(_ contract.State, old, current *csr) error {
				if current != nil && len(current.Status.Certificate) > 0 && (!hasCondition(old, "Approved") || current.Spec.SignerName != client) {
					return errors.New("it has a certificate")
				}
				return nil
			}),
		},
	}
}

func csrApproving() contract.Scenario {
	const kubelet = certificatesv1.KubeAPIServerClientKubeletSignerName
	return contract.Scenario{
		Controller: "certificatesigningrequest-approving-controller",
		Needs:      []string{"certificatesigningrequest-signing-controller"},
		Flags:      env.KeyFlags(),
		Kinds:      []string{csrKind},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				request(s, "serving", certificatesv1.KubeletServingSignerName)
				request(s, "client", certificatesv1.KubeAPIServerClientSignerName)
				request(s, "first", kubelet)
			},
			Want: contract.Want{csrPrefix + "first" + outcome: issued},
		}, {
			Do:   func(s contract.Space) { request(s, "second", kubelet) },
			Want: contract.Want{csrPrefix + "second" + outcome: issued},
		}},
		Invariants: map[string]contract.Invariant{
			"only a kubelet's client certificate is approved": contract.OnWrite(func(_ contract.State, _, current *csr) error {
				if hasCondition(current, "Approved") && current.Spec.SignerName != kubelet {
					return errors.New("it is for " + current.Spec.SignerName)
				}
				return nil
			}),
		},
	}
}

func init() {
	const nobody, longAgo = "example.com/nobody", "lastUpdateTime: '2020-01-01T00:00:00Z'"
	scenarios = append(scenarios, contract.Scenario{
		Controller: "certificatesigningrequest-cleaner-controller",
		NoTakeover: true, // stock looks once an hour, and at its start often before its cache has filled
		Kinds:      []string{csrKind},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				for _, name := range []string{"pending", "recent", "old", "later"} {
					request(s, name, nobody)
				}
				decide(s, "recent", "Denied")
				decide(s, "old", "Denied", longAgo)
			},
			Want: contract.Want{csrPrefix + "old": harness.Absent},
		}, {
			Do:   func(s contract.Space) { decide(s, "later", "Denied", longAgo) },
			Want: contract.Want{csrKind + " {.metadata.name}": "$NS-pending $NS-recent"},
		}},
		Invariants: map[string]contract.Invariant{
			"only an old request is deleted": contract.OnWrite(func(_ contract.State, old, current *csr) error {
				if current == nil && (len(old.Status.Conditions) == 0 || old.Status.Conditions[0].LastUpdateTime.Year() != 2020) {
					return errors.New("it is recent")
				}
				return nil
			}),
		},
	})
}
