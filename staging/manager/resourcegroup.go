package manager

import resourceinformers "k8s.io/client-go/informers/resource"

// Resource returns the informers of the group resource.k8s.io.
func (f InformerFactory) Resource() resourceinformers.Interface {
	return resourceinformers.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}
