package manager

import "k8s.io/client-go/informers/storage"

// Storage returns the informers of the group storage.k8s.io.
func (f InformerFactory) Storage() storage.Interface {
	return storage.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}
