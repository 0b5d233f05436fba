// Package midonet holds what the MidoNet controllers share.
package midonet

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// OldestFirst orders Translations by age, and those of one second by name.
func OldestFirst(a, b *midonetv1.Translation) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// IsUnderWay reports whether t is not applied, but is worth waiting for.
func IsUnderWay(t *midonetv1.Translation) bool {
	reason := t.Reason()
	return reason != midonetv1.ReasonApplied && reason != midonetv1.ReasonRefused && reason != midonetv1.ReasonInvalid
}

// AboutTranslation returns what a recorder needs to know of t.
func AboutTranslation(t *midonetv1.Translation) *corev1.ObjectReference {
	return notice.About(midonetv1.Resource.GroupVersion().WithKind("Translation"), t)
}

// AboutNode returns what a recorder needs to know of node. As with the kubelet,
// the name stands in for the UID: that is where kubectl describe looks.
func AboutNode(node *corev1.Node) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: types.UID(node.Name)}
}
