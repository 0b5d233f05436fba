package manager

import (
	"k8s.io/client-go/informers/admissionregistration"
	"k8s.io/client-go/informers/apiserverinternal"
	"k8s.io/client-go/informers/apps"
	"k8s.io/client-go/informers/autoscaling"
	"k8s.io/client-go/informers/certificates"
	"k8s.io/client-go/informers/coordination"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/discovery"
	"k8s.io/client-go/informers/networking"
	"k8s.io/client-go/informers/policy"
	"k8s.io/client-go/informers/rbac"
	resourceinformers "k8s.io/client-go/informers/resource"
	"k8s.io/client-go/informers/storage"
)

// APIServerInternal returns the informers of the group internal.apiserver.k8s.io.
func (f InformerFactory) APIServerInternal() apiserverinternal.Interface {
	return apiserverinternal.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// AdmissionRegistration returns the informers of the admissionregistration group.
func (f InformerFactory) AdmissionRegistration() admissionregistration.Interface {
	return admissionregistration.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Apps returns the informers of the apps group. For a kind that has a pod template use the
// factory's own method: asking here would open a second cache, of whole objects.
func (f InformerFactory) Apps() apps.Interface {
	return apps.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Autoscaling returns the informers of the autoscaling group.
func (f InformerFactory) Autoscaling() autoscaling.Interface {
	return autoscaling.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Certificates returns the informers of the certificates group.
func (f InformerFactory) Certificates() certificates.Interface {
	return certificates.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Coordination returns the informers of the coordination group.
func (f InformerFactory) Coordination() coordination.Interface {
	return coordination.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Core returns the informers of the core group. Nodes lack their list of images. For pods and
// ReplicationControllers use the factory's own methods: asking here would open a second cache.
func (f InformerFactory) Core() core.Interface {
	return core.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Discovery returns the informers of the discovery group.
func (f InformerFactory) Discovery() discovery.Interface {
	return discovery.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Networking returns the informers of the networking group.
func (f InformerFactory) Networking() networking.Interface {
	return networking.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Policy returns the informers of the policy group.
func (f InformerFactory) Policy() policy.Interface {
	return policy.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// RBAC returns the informers of the rbac group.
func (f InformerFactory) RBAC() rbac.Interface {
	return rbac.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Resource returns the informers of the group resource.k8s.io.
func (f InformerFactory) Resource() resourceinformers.Interface {
	return resourceinformers.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}

// Storage returns the informers of the group storage.k8s.io.
func (f InformerFactory) Storage() storage.Interface {
	return storage.New(generated{factory: f}, f.filter.Namespace, f.tweak)
}
