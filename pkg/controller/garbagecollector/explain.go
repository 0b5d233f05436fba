package garbagecollector

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Blocks reports whether a dependent holds up the foreground deletion of an owner.
func Blocks(dependent, owner metav1.Object) bool { return blocks(dependent, owner) }

// Collects reports whether the collector would delete an object now. owners has, for each of its references, the
// object of that name, or nil.
func Collects(obj metav1.Object, owners []metav1.Object) bool {
	o := observed{object: obj}
	for i, ref := range obj.GetOwnerReferences() {
		o.owners = append(o.owners, stateOf(owners[i], ref.UID))
	}
	return plan(o).deletion != ""
}
