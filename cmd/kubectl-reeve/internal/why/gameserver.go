package why

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/annotationflags"
	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/gameserveringress"
)

// route is how a GameServer's Ingress or HTTPRoute stands.
type route struct {
	kind                    string
	exists, leads, admitted bool
	// outdated means that it is the GameServer's own, and lacks the address that is asked for.
	outdated bool
	// refusals are the proxy's words, or ours if there can be no such route.
	refusals []Cause
}

func (q *inquiry) gameServer(gameServer *agonesv1.GameServer) ([]Verdict, error) {
	verdict, err := q.routing(gameServer)
	if q.sweeping && len(verdict.Causes) > 0 && verdict.Causes[0].Reason == reasonNotEligible {
		return nil, nil
	}
	return only(verdict, err)
}

const reasonNotEligible = "NotEligible"

func (q *inquiry) routing(gameServer *agonesv1.GameServer) (Verdict, error) {
	key := cache.MetaObjectToName(gameServer)
	unrouted := because("NoRoute", "gameserver %s has no working route", key)
	survey, _ := q.survey() // a user who may not read the Lease is answered by the defaults
	request, obstacle := gameserveringress.Explain(
		gameServer,
		annotationflags.GameServerPolicy(survey.SettingsOf(controllers.GameServerIngress)),
	)
	if obstacle != nil {
		return ineligible(key, obstacle), nil
	}
	undone := func(c Cause) Verdict {
		return unrouted.from(c.from(q.complaint(gameServer, controllers.GameServerIngress, "Failed"))).stuck()
	}
	service, err := q.gameService(gameServer, request.ServiceNames)
	if err != nil {
		return Verdict{}, err
	} else if service == nil {
		return undone(because("ChildMissing", "it has no Service")), nil
	}
	var r route
	if request.Gateway {
		r, err = q.gameRoute(key, service)
	} else {
		r, err = q.gameIngress(gameServer, request, service)
	}
	switch {
	case err != nil:
		return Verdict{}, err
	case len(r.refusals) > 0 && !r.admitted:
		return unrouted.from(r.refusals...).stuck(), nil
	case !r.exists:
		return undone(because("ChildMissing", "it has no %s", r.kind)), nil
	case !r.leads:
		return undone(because("RouteAstray", "%s %s leads to no port of Service %s", r.kind, key, service.Name)), nil
	case r.outdated:
		return undone(because("RouteOutdated", "%s %s does not have the address %s", r.kind, key, request.Address)), nil
	}

	var remarks []Cause
	if !r.admitted {
		remarks = append(remarks, because("NotAdmitted", "no proxy has said that it serves %s %s", r.kind, key).
			titled("%s", titleNoProxy).asMinor().try("kubectl -n %s describe %s %s", key.Namespace, r.kind, key.Name))
	}
	for _, warning := range request.Warnings {
		remarks = append(remarks, note("Misconfigured", "%s", warning))
	}
	switch endpoints, err := q.endpoints(service); {
	case err != nil:
		return Verdict{}, err
	case endpoints.Stuck:
		return unrouted.from(endpoints.Cause).from(remarks...).stuck(), nil
	case !r.admitted && request.WaitsForAdmission: // otherwise it proves nothing: some proxies never report
		return unrouted.from(remarks...).stuck(), nil
	}
	return because(
			"Routed",
			"gameserver %s is routed at %s, by its %s",
			key,
			request.Address,
			r.kind,
		).from(remarks...).
			fine(),
		nil
}

func ineligible(key cache.ObjectName, obstacle error) Verdict {
	if refusal, refused := errors.AsType[gameserveringress.Refusal](obstacle); refused {
		return because(
			"NoRoute",
			"gameserver %s gets no route, and one that it has is not changed",
			key,
		).from(because("AnnotationRefused", "%v", refusal).
			try("kubectl -n %s annotate gameserver %s --overwrite %s", key.Namespace, key.Name, text.Words(refusal.Remedy)),
		).
			stuck()
	}
	return because("NoRoute", "gameserver %s gets no route", key).from(because(reasonNotEligible, "%v", obstacle)).stuck()
}

// gameService prefers the GameServer's own Service to another's that has one of its names.
func (q *inquiry) gameService(gameServer *agonesv1.GameServer, names []string) (found *corev1.Service, err error) {
	for _, name := range names {
		service, err := services.get(q, gameServer.Namespace, name)
		if err != nil || service != nil && metav1.IsControlledBy(service, gameServer) {
			return service, err
		}
		found = cmp.Or(found, service)
	}
	return found, nil
}

func (q *inquiry) gameIngress(
	gameServer *agonesv1.GameServer,
	request gameserveringress.Request,
	service *corev1.Service,
) (route, error) {
	ingress, err := ingresses.get(q, gameServer.Namespace, gameServer.Name)
	r := route{kind: "Ingress", exists: ingress != nil}
	if r.exists {
		r.leads, r.admitted = gameserveringress.JudgeIngress(ingress, service)
		r.outdated = metav1.IsControlledBy(ingress, gameServer) && !request.IsPublishedBy(ingress)
	}
	return r, err
}

func (q *inquiry) gameRoute(key cache.ObjectName, service *corev1.Service) (route, error) {
	r := route{kind: "HTTPRoute"}
	served, err := remember(
		q,
		httpRoutes.key("discover", "", ""),
		func() (bool, error) { return q.Serves(q.ctx, httpRoutes.GroupVersionResource) },
	)
	if !served {
		r.refusals = []Cause{
			because(
				"CRDMissing",
				"it asks for an HTTPRoute, and Gateway API's CRD is not installed",
			).titled("Gateway API's CRD is not installed"),
		}
		return r, err
	}
	found, err := httpRoutes.get(q, key.Namespace, key.Name)
	if found == nil {
		return r, err
	}
	r.exists = true
	r.leads, r.admitted = gameserveringress.JudgeHTTPRoute(found, service)
	r.refusals = routeRefusals(found)
	return r, nil
}
