package why

import (
	"fmt"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/approver"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/cleaner"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/signer"
	"github.com/reeve-k8s/reeve/pkg/controller/serviceaccount/legacytokencleaner"
	"github.com/reeve-k8s/reeve/staging/secretcache"
)

func (q *inquiry) signingRequest(csr *certificates.CSR) (Verdict, error) {
	var causes []Cause
	refusal := slices.IndexFunc(csr.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool {
		return c.Type == certificatesv1.CertificateDenied || c.Type == certificatesv1.CertificateFailed
	})
	switch {
	case len(csr.Status.Certificate) > 0:
	case refusal >= 0:
		c := csr.Status.Conditions[refusal]
		causes = append(causes, because(string(c.Type), "it is %s (%s)", c.Type, detail(c.Reason, c.Message)).
			titled("requests for %s are %s (%s)", csr.Spec.SignerName, c.Type, detail(c.Reason, c.Message)).
			try("%s  # it is final: the requester must ask anew", command("delete", "csr", csr)))
	case signer.Due(csr):
		causes = append(causes, because("NotSigned", "it is approved, and not signed").from(q.unsigned(csr.Spec.SignerName)))
	default:
		causes = append(causes, q.unapproved(csr))
	}
	if deadline := cleaner.Deadline(csr); !deadline.IsZero() {
		causes = append(causes, note("Expires", "the request is deleted in %s", text.Span(q.now(), deadline)))
	}
	return decide(
		because("Issued", "request %s has its certificate", csr.Name),
		because("NotIssued", "request %s has no certificate", csr.Name),
		causes,
	), nil
}

// signerFlags has the middle of each built-in signer's own flags.
var signerFlags = map[string]string{
	certificates.KubeletServing: "kubelet-serving", certificates.KubeletClient: "kubelet-client",
	certificates.APIServerClient: "kube-apiserver-client", certificates.LegacyUnknown: "legacy-unknown",
}

func (q *inquiry) unsigned(name string) Cause {
	middle, builtIn := signerFlags[name]
	if !builtIn {
		return because("SignerAbsent", "signer %s is not built in, and its own controller has not signed", name).shared()
	}
	survey, _ := q.survey() // blame reports any error
	own := "cluster-signing-" + middle + "-cert-file"
	if general, known := survey.Setting("cluster-signing-cert-file"); known && general == "" && q.setting(own) == "" {
		return because(
			"SignerOff",
			"signer %s is off: the manager has neither --cluster-signing-cert-file nor --%s",
			name,
			own,
		).shared()
	}
	return q.blame(signerController) // Reeve's state says so if the CA has expired
}

func (q *inquiry) unapproved(csr *certificates.CSR) Cause {
	reviews := approver.Reviews(csr)
	if len(reviews) == 0 {
		return unreviewed(csr)
	}
	for _, review := range reviews {
		allowed, err := remember(
			q,
			memoKey{
				"review",
				cache.NewObjectName(fmt.Sprintf("%q %q", review.User, review.Groups), review.ResourceAttributes.Subresource),
			},
			func() (bool, error) {
				answer, err := q.AuthorizationV1().
					SubjectAccessReviews().
					Create(q.ctx, &authorizationv1.SubjectAccessReview{Spec: review}, metav1.CreateOptions{})
				return err == nil && answer.Status.Allowed, err
			},
		)
		if err != nil {
			return because("NotApproved", "it is not approved").from(unseen("whether its requester may have it", err))
		} else if allowed {
			return because("NotApproved", "its requester may have it, and it is not approved").from(q.blame(approverController))
		}
	}
	subresource := reviews[0].ResourceAttributes.Subresource
	role := "system:certificates.k8s.io:certificatesigningrequests:" + subresource
	return because(
		"BindingMissing",
		"%s is not bound to ClusterRole %s, so nothing approves its requests",
		csr.Spec.Username,
		role,
	).shared().
		try("kubectl create clusterrolebinding NAME --clusterrole=%s %s  # only if it is to have a kubelet's rights", role, text.Word("--user="+csr.Spec.Username))
}

// unreviewed is for a request that the approver passes over.
func unreviewed(csr *certificates.CSR) Cause {
	request, err := certificates.Parse(csr)
	if _, builtIn := signerFlags[csr.Spec.SignerName]; err == nil && builtIn {
		err = certificates.Validate(csr.Spec.SignerName, request, csr.Spec.Usages)
	}
	if err != nil {
		return because(
			"Invalid",
			"its signer would refuse it: %v",
			err,
		).try("%s  # the requester must ask anew", command("delete", "csr", csr))
	}
	return because(
		"NotApproved",
		"%s asks for %s, and a person or another program must approve requests for %s",
		csr.Spec.Username,
		request.Subject,
		csr.Spec.SignerName,
	).
		titled("nothing approves requests for %s", csr.Spec.SignerName).
		try("%s  # only if you trust the requester with that", command("certificate approve", "csr", csr))
}

// secret reads metadata alone. The managed fields there show which keys a Secret has.
func (q *inquiry) secret(secret *metadata) (Verdict, error) {
	account := secret.Annotations[corev1.ServiceAccountNameKey]
	id, isBootstrap := strings.CutPrefix(secret.Name, "bootstrap-token-")
	switch {
	case q.sweeping: // metadata lacks the type, so any Secret might pass for a broken token
	case account != "":
		return q.token(secret, account)
	case isBootstrap && secret.Namespace == metav1.NamespaceSystem && hasKey(secret, "usage-bootstrap-signing"):
		return q.signature(secret, id)
	}
	return because("NotDeleted", "secret %s is not being deleted, and its data is not read", nameOf(secret)).fine(), nil
}

func hasKey(secret *metadata, key string) bool {
	return entryOf(secret, "f:data", "f:"+key) != nil || entryOf(secret, "f:stringData", "f:"+key) != nil
}

func (q *inquiry) token(secret *metadata, name string) (Verdict, error) {
	account, err := accounts.get(q, secret.Namespace, name)
	if err != nil {
		return Verdict{}, err
	}
	compact := secretcache.Compact(&corev1.Secret{ObjectMeta: secret.ObjectMeta})
	var causes []Cause
	switch invalid := secret.Labels[secretcache.InvalidSinceLabel]; {
	case !compact.BelongsTo(account):
		causes = append(
			causes,
			because(
				"AccountMissing",
				"its ServiceAccount, %s, is gone or was made anew, so it is to be deleted",
				name,
			).from(q.blame(tokenController)),
		)
	case !hasKey(secret, corev1.ServiceAccountTokenKey) && (len(secret.ManagedFields) > 0 || compact.AccountUID == ""):
		causes = append(
			causes,
			because(
				"NoToken",
				"it has not been filled in, which needs the type %s",
				corev1.SecretTypeServiceAccountToken,
			).from(q.blame(tokenController)),
		)
	case invalid != "":
		// Without a new date of its last use, the cleaner would invalidate it again.
		used := secretcache.LastUsedLabel + "=" + q.now().UTC().Format(time.DateOnly)
		causes = append(causes, because("Invalidated", "it went unused, and the API server has refused it since %s", invalid).
			try("%s %s- %s --overwrite", command("label", "secret", secret), secretcache.InvalidSinceLabel, used))
	}
	period := q.duration("legacy-service-account-token-clean-up-period")
	const day = 24 * time.Hour
	for wait := time.Duration(0); wait <= period+day; wait += day {
		if action := legacytokencleaner.Plan(compact, account, q.now().Add(wait-period)); action != legacytokencleaner.Keep {
			fate := map[legacytokencleaner.Action]string{legacytokencleaner.Invalidate: "invalidated", legacytokencleaner.Delete: "deleted"}[action]
			causes = append(
				causes,
				note(
					"CleanUp",
					"unless it is used or a pod names it, it is %s by %s",
					fate,
					q.now().Add(wait).UTC().Format(time.DateOnly),
				),
			)
			break
		}
	}
	return decide(because("HasToken", "secret %s has a token of ServiceAccount %s", nameOf(secret), name),
		because("NoToken", "secret %s has no working token", nameOf(secret)), causes), nil
}

func (q *inquiry) signature(secret *metadata, id string) (Verdict, error) {
	info, err := configMaps.get(q, metav1.NamespacePublic, "cluster-info")
	unsigned := because(
		"NoSignature",
		"token %s has not signed cluster-info, so no machine can join with it",
		nameOf(secret),
	)
	switch {
	case err != nil:
		return Verdict{}, err
	case info == nil || info.Data["kubeconfig"] == "":
		return unsigned.from(because("NoClusterInfo", "ConfigMap kube-public/cluster-info does not exist, or has no kubeconfig")).
				stuck(),
			nil
	case info.Data["jws-kubeconfig-"+id] != "":
		return because("Signed", "token %s has signed cluster-info", nameOf(secret)).fine(), nil
	}
	return unsigned.from(
		q.blame(bootstrapSigner),
		note(
			"DataUnread",
			"or its data, which is not read, is at fault: token-id must end its name, usage-bootstrap-signing be true, and expiration lie ahead",
		),
	).stuck(), nil
}
