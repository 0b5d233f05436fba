package why

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
)

func (q *inquiry) plant(plant *plantv1.Plant) (Verdict, error) {
	key := keyOf(plant)
	unready := because("NotReady", "plant %s is not ready", key)
	if err := plant.Spec.Err(); err != nil {
		return unready.from(because("BadSpec", "%v", err)).stuck(), nil
	}

	// The Deployment is judged afresh, since plant-operator's status says little of it.
	causes, err := q.plantDeployment(plant)
	if err != nil {
		return Verdict{}, err
	}
	for _, c := range plant.Status.Conditions {
		child, isChild := strings.CutSuffix(c.Type, "Available")
		told := child == "Deployment" && len(causes) > 0 &&
			(c.Reason == plantv1.ReasonWaiting || c.Reason == plantv1.ReasonRolloutFailed)
		if isChild && c.Status != metav1.ConditionTrue && !told {
			causes = append(causes, unreadyChild(key, child, c))
		}
	}
	// plant-operator records no generation.
	if status := plant.Status; status.ObservedGeneration != 0 && status.ObservedGeneration < plant.Generation ||
		len(causes) == 0 && status.State != plantv1.StateReady {
		causes = append(
			causes,
			because(reasonStale, "its status does not describe its present spec").from(q.blame(controllers.Plant)),
		)
	}
	return decide(because("Ready", "plant %s is ready, for host %s", key, plant.Spec.Host), unready, causes), nil
}

func unreadyChild(key cache.ObjectName, child string, c metav1.Condition) Cause {
	switch c.Reason {
	case plantv1.ReasonHostConflict:
		return because(
			c.Reason,
			"it gets no traffic: %s",
			c.Message,
		).try("kubectl -n %s edit plant %s  # give it another spec.host", key.Namespace, key.Name)
	case plantv1.ReasonAnnotationRefused, plantv1.ReasonSecretInUse:
		return because(
			c.Reason,
			"its Ingress is neither made nor changed: %s",
			c.Message,
		).try("kubectl -n %s edit plant %s", key.Namespace, key.Name)
	}
	cause := because(c.Reason, "its %s is not ready: %s", child, c.Message)
	switch {
	case c.Reason == plantv1.ReasonCertManagerMissing:
		edit := owner{"plant", key.Namespace, key.Name}.command("edit", "")
		return cause.titled("cert-manager is not installed").
			try("%s  # to do without tlsCertIssuerRef; or install cert-manager", edit)
	case child == "Certificate" && c.Reason == plantv1.ReasonWaiting:
		return cause.titled("plant %s: %s", key, cause.Message).try("%s", describeCertificate(key))
	}
	return cause
}

func describeCertificate(plant cache.ObjectName) string {
	return owner{"certificate", plant.Namespace, plant.Name}.command("describe", "")
}

// plantCertificate says why an Ingress lacks its TLS Secret, if it belongs to a Plant that has an issuer.
func (q *inquiry) plantCertificate(ingress metav1.Object) []Cause {
	parent, found := parentOf(ingress)
	if !found || parent.kind != "plant" {
		return nil
	}
	plant, err := plants.get(q, parent.namespace, parent.name)
	if err != nil {
		return []Cause{unseen("its Plant", err)}
	} else if plant == nil || plant.Spec.TLSCertIssuerRef == nil {
		return nil
	}
	cause := because("NotIssued", "cert-manager is to issue it for %s", parent).of("plant", plant)
	c := meta.FindStatusCondition(plant.Status.Conditions, "CertificateAvailable")
	if c == nil || c.Status == metav1.ConditionTrue {
		return []Cause{cause.try("%s", describeCertificate(keyOf(plant)))}
	}
	return []Cause{cause.from(unreadyChild(keyOf(plant), "Certificate", *c))}
}

func (q *inquiry) plantDeployment(plant *plantv1.Plant) ([]Cause, error) {
	d, err := deployments.get(q, plant.Namespace, plant.Name)
	switch {
	case err != nil:
		return nil, err
	case d == nil && plant.Status.State != plantv1.StateError:
		return []Cause{because("ChildMissing", "it has no Deployment").from(q.blame(controllers.Plant))}, nil
	case d == nil || !metav1.IsControlledBy(d, plant):
		return nil, nil // the condition says why
	}
	verdict, err := q.deployment(d)
	return link("its Deployment", verdict, err), nil
}
