package why

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// Kind is a kind of object that can be explained.
type Kind struct {
	Name string
	// Resource is empty for a kind that only discovery can tell.
	Resource   schema.GroupVersionResource
	Namespaced bool
	short      string

	// get returns nil if there is no such object.
	get     func(*inquiry, cache.ObjectName) (metav1.Object, error)
	list    func(*inquiry) ([]metav1.Object, error)
	explain func(*inquiry, metav1.Object) ([]Verdict, error)
	// explainsDeletion is set if explain is for a deleted object too.
	explainsDeletion bool
	// other is set for a kind that has no rules of its own.
	other bool
}

func kindOf[T interface {
	metav1.Object
	comparable
}](name, short string, a api[T], explain func(*inquiry, T) ([]Verdict, error)) Kind {
	return Kind{
		Name: name, Resource: a.GroupVersionResource, Namespaced: a.namespaced, short: short,
		get: func(q *inquiry, key cache.ObjectName) (found metav1.Object, _ error) {
			obj, err := a.get(q, key.Namespace, key.Name)
			if obj != *new(T) {
				found = obj
			}
			return found, err
		},
		list: func(q *inquiry) ([]metav1.Object, error) {
			all, err := a.listing(q)
			return asObjects(all.all, err)
		},
		explain: func(q *inquiry, obj metav1.Object) ([]Verdict, error) { return explain(q, obj.(T)) },
	}
}

func (k Kind) evenIfDeleted() Kind {
	k.explainsDeletion = true
	return k
}

// one is for a kind that has one question.
func one[T metav1.Object](explain func(*inquiry, T) (Verdict, error)) func(*inquiry, T) ([]Verdict, error) {
	return func(q *inquiry, obj T) ([]Verdict, error) { return only(explain(q, obj)) }
}

// Kinds lists those that have rules of their own, with kubectl's names, so that no question waits for discovery.
func Kinds() []Kind {
	return []Kind{
		kindOf("apiservice", "", apiServices, one((*inquiry).apiService)),
		kindOf("certificatesigningrequest", "csr", signingRequests, one((*inquiry).signingRequest)),
		kindOf("clusterrole", "", clusterRoles, one((*inquiry).clusterRole)),
		kindOf("cronjob", "cj", cronJobs, one((*inquiry).cronJob)),
		kindOf("daemonset", "ds", daemonSets, one((*inquiry).daemonSet)),
		kindOf("deployment", "deploy", deployments, one((*inquiry).deployment)),
		kindOf("devicetaintrule", "", deviceTaintRules, one((*inquiry).deviceTaintRule)),
		kindOf("gameserver", "gs", gameServers, (*inquiry).gameServer),
		kindOf("horizontalpodautoscaler", "hpa", autoscalers, one((*inquiry).autoscaler)),
		kindOf("httproute", "", httpRoutes, one((*inquiry).httpRoute)),
		kindOf("ingress", "ing", ingresses, one((*inquiry).ingress)),
		kindOf("job", "", jobs, (*inquiry).job),
		kindOf("mutatingwebhookconfiguration", "", mutatingWebhooks, one((*inquiry).mutatingWebhooks)),
		kindOf("namespace", "ns", namespaces, one((*inquiry).namespace)).evenIfDeleted(),
		kindOf("node", "no", nodes, (*inquiry).node).evenIfDeleted(),
		kindOf("noderepair", "nr", repairs, (*inquiry).nodeRepair).evenIfDeleted(),
		kindOf("persistentvolume", "pv", volumes, (*inquiry).volume).evenIfDeleted(),
		kindOf("persistentvolumeclaim", "pvc", claims, (*inquiry).claim),
		kindOf("plant", "", plants, one((*inquiry).plant)),
		kindOf("pod", "po", pods, (*inquiry).pod).evenIfDeleted(),
		kindOf("poddisruptionbudget", "pdb", budgets, (*inquiry).budget),
		kindOf("podgroup", "", podGroups, one((*inquiry).podGroup)),
		kindOf("replicaset", "rs", replicaSets, (*inquiry).replicaSet),
		kindOf("replicationcontroller", "rc", replicationControllers, one((*inquiry).replicationController)),
		kindOf("resourceclaim", "", deviceClaims, one((*inquiry).deviceClaim)),
		kindOf("resourcequota", "quota", quotas, one((*inquiry).quota)),
		kindOf("secret", "", secrets, one((*inquiry).secret)),
		kindOf("service", "svc", services, (*inquiry).service),
		kindOf("servicecidr", "", serviceCIDRs, one((*inquiry).serviceCIDR)),
		kindOf("statefulset", "sts", statefulSets, one((*inquiry).statefulSet)),
		kindOf("storageversionmigration", "", migrations, one((*inquiry).migration)),
		kindOf("validatingadmissionpolicy", "", admissionPolicies, one((*inquiry).admissionPolicy)),
		kindOf("validatingwebhookconfiguration", "", validatingWebhooks, one((*inquiry).validatingWebhooks)),
		kindOf("volumeattachment", "", attachments, one((*inquiry).attachment)).evenIfDeleted(),
		kindOf("volumeattributesclass", "vac", attributesClasses, one((*inquiry).attributesClass)),
	}
}

// answersTo takes a kind as kubectl does: singular, plural or short, in any case, with or without its group.
func (k Kind) answersTo(typed string) bool {
	word, qualifier, _ := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), ".")
	r := k.Resource
	return slices.Contains(append(strings.Fields(k.short), k.Name, r.Resource), word) &&
		slices.Contains([]string{"", r.Group, r.Version + "." + r.Group}, qualifier)
}

// FindKind returns one of Kinds, or else a Kind that has only its name.
func FindKind(typed string) Kind {
	for _, kind := range Kinds() {
		if kind.answersTo(typed) {
			return kind
		}
	}
	return Kind{Name: typed, Namespaced: true}
}

// ParseTarget takes KIND/NAME or KIND NAME. KIND/NAMESPACE/NAME works too, since answers name objects so.
func ParseTarget(args []string) (Kind, cache.ObjectName, error) {
	parts := strings.Split(strings.Join(args, "/"), "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	if len(args) > 2 || len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return Kind{}, cache.ObjectName{}, errors.New(
			"name one object as KIND/NAME, such as node/worker-1, or none to see all that is stuck",
		)
	}
	kind := FindKind(parts[0])
	if len(parts) == 2 {
		return kind, cache.ObjectName{Name: parts[1]}, nil
	} else if !kind.Namespaced {
		return kind, cache.ObjectName{}, fmt.Errorf("a %s has no namespace: name one as %[1]s/NAME", kind.Name)
	}
	return kind, cache.NewObjectName(parts[1], parts[2]), nil
}
