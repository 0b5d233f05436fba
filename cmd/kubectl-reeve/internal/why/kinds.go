package why

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	agonesv1 "github.com/reeve-k8s/reeve/pkg/apis/agones/v1"
	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// Kind is a kind of object that can be explained.
type Kind struct {
	Name       string
	Resource   schema.GroupVersionResource
	Namespaced bool
	short      string
	// explain returns "not found" only for the object itself.
	explain func(*inquiry, context.Context, cache.ObjectName) ([]Verdict, error)
}

// Kinds lists them, with kubectl's names, so that no question waits for discovery.
var Kinds = []Kind{
	{"deployment", appsv1.SchemeGroupVersion.WithResource("deployments"), true, "deploy", (*inquiry).deployment},
	{"gameserver", agonesv1.Resource, true, "gs", (*inquiry).gameServer},
	{"namespace", corev1.SchemeGroupVersion.WithResource("namespaces"), false, "ns", (*inquiry).namespace},
	{"node", corev1.SchemeGroupVersion.WithResource("nodes"), false, "no", (*inquiry).node},
	{"noderepair", v1alpha1.NodeRepairs, false, "nr", (*inquiry).nodeRepair},
	{"persistentvolume", corev1.SchemeGroupVersion.WithResource("persistentvolumes"), false, "pv", (*inquiry).volume},
	{"persistentvolumeclaim", corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), true, "pvc", (*inquiry).claim},
	{"plant", plantv1.Resource, true, "plant", (*inquiry).plant},
	{"pod", corev1.SchemeGroupVersion.WithResource("pods"), true, "po", (*inquiry).pod},
	{"poddisruptionbudget", policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), true, "pdb", (*inquiry).budget},
	{"service", corev1.SchemeGroupVersion.WithResource("services"), true, "svc", (*inquiry).service},
}

// KindNames lists the kinds for people.
func KindNames() string {
	var names []string
	for _, kind := range Kinds {
		names = append(names, kind.Name)
	}
	return strings.Join(names, ", ")
}

// FindKind takes a kind as kubectl does: singular, plural or short, in any case, with or without its group.
func FindKind(typed string) (Kind, error) {
	word, qualifier, _ := strings.Cut(strings.ToLower(strings.TrimSpace(typed)), ".")
	for _, kind := range Kinds {
		r := kind.Resource
		if slices.Contains([]string{kind.Name, r.Resource, kind.short}, word) && slices.Contains([]string{"", r.Group, r.Version + "." + r.Group}, qualifier) {
			return kind, nil
		}
	}
	return Kind{}, fmt.Errorf("cannot explain %q: the kinds are %s", typed, KindNames())
}

// ParseTarget takes KIND/NAME or KIND NAME. KIND/NAMESPACE/NAME works too, since answers name objects so.
func ParseTarget(args []string) (Kind, cache.ObjectName, error) {
	parts := strings.Split(strings.Join(args, "/"), "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	if len(args) > 2 || len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return Kind{}, cache.ObjectName{}, errors.New("name one object as KIND/NAME, such as node/worker-1")
	}
	kind, err := FindKind(parts[0])
	if len(parts) == 2 {
		return kind, cache.ObjectName{Name: parts[1]}, err
	} else if err == nil && !kind.Namespaced {
		err = fmt.Errorf("a %s has no namespace: name one as %[1]s/NAME", kind.Name)
	}
	return kind, cache.NewObjectName(parts[1], parts[2]), err
}

func (k Kind) missing(ctx context.Context, c *kube.Cluster, key cache.ObjectName) error {
	if k.Resource.Group != "" {
		if served, err := c.Serves(ctx, k.Resource); err == nil && !served {
			return fmt.Errorf("the cluster has no %s: its CRD is not installed", k.Resource.GroupResource())
		}
	}
	if k.Namespaced {
		return fmt.Errorf("there is no %s %q in namespace %q", k.Name, key.Name, key.Namespace)
	}
	return fmt.Errorf("there is no %s %q", k.Name, key.Name)
}
