package converter

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/midonet/layout"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// PodTranslations names the Translations that make up a pod's port, or says why
// it cannot have one. A pod that needs no port has none. node is nil if it does not exist.
func PodTranslations(pod *corev1.Pod, node *corev1.Node) ([]cache.ObjectName, error) {
	// The tenant is in every UUID, but in no name.
	g := convertPod(layout.New(""), podcache.Compact(pod, []string{midonetv1.MACAddressAnnotation}), node, "", nil)
	for _, n := range g.notices {
		if n.Reason == reasonFailed {
			return nil, errors.New(n.Message)
		}
	}
	var names []cache.ObjectName
	for _, t := range g.wanted {
		names = append(names, cache.NewObjectName(g.metadata.Namespace, t.Name))
	}
	return names, nil
}

// NodeTranslation names the Translation of a Node's bridge, which its pods' ports are on.
func NodeTranslation(node string) cache.ObjectName {
	return cache.NewObjectName(metav1.NamespaceDefault, layout.NodeName(node))
}

// RouterTranslation names a Translation that every MidoNet network has.
func RouterTranslation() cache.ObjectName {
	return cache.NewObjectName(globalKey.Namespace, layout.RouterName)
}
