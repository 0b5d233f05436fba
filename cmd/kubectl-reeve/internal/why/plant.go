package why

import (
	"strings"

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
	default:
		return because(c.Reason, "its %s is not ready: %s", child, c.Message)
	}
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
