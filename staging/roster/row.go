package roster

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
)

// BuiltinGroup names every controller that kube-controller-manager also has.
const BuiltinGroup = "builtin"

// NotInStock is the annotation of a flag that stock's controller lacks, so that its value is never taken from stock.
const NotInStock = "reeve.dev/not-in-stock"

// Row describes one controller. Start is whatever the program starts it with.
type Row[Start any] struct {
	Name    string
	Aliases []string
	// Group is a word in --controllers that stands for all rows that have it.
	Group string
	// InStock marks a controller that kube-controller-manager also has. It is in
	// the group "builtin", and runs only on evidence that stock does not run it.
	InStock bool
	// DisabledByDefault leaves the controller out of "*".
	DisabledByDefault bool
	// ServiceAccount is the account in kube-system that the controller writes as
	// under --use-service-account-credentials. It defaults to Name.
	ServiceAccount string
	// NeverAsDaemon has the controller use that account without the flag too,
	// since its rights are too wide for the daemon's identity.
	NeverAsDaemon bool
	// AlwaysAsDaemon is for a controller that has no account in stock. It needs Rules.Write.
	AlwaysAsDaemon bool
	// ShadowedOnlyByName keeps the controller out of its group in --shadow, since its shadow needs rights
	// that the role for trying the program out does not give.
	ShadowedOnlyByName bool
	// OnlyWith names a boolean flag without which the controller has no job, in stock as here.
	OnlyWith string
	// OnlyIfServed names a resource that is behind a feature gate. While the API server does not
	// serve it, the controller is off however it is named, and stock may not even know its name.
	OnlyIfServed schema.GroupVersionResource
	// FeatureGate, if set, turns the controller off where --feature-gates turns it off.
	FeatureGate string
	// OlderVersions are further versions of that resource that will do, newest first.
	OlderVersions []string
	// MissingKey, if set, names the flag for a key that the controller lacks. Until it returns "", the controller
	// is off however it is named. A shadow needs no key.
	MissingKey func() string
	// Owns lists fields that no other part of stock writes. If stock changes one, it runs the controller.
	Owns []Fields
	// OnlyFrom adds to OnlyIfServed the first release, as in "1.36", whose stock runs the controller by default.
	OnlyFrom string
	// OnlyByName keeps one of stock's out of the group "builtin", since few clusters run it.
	OnlyByName bool

	// Rules and Page are for generating manifests and a manual. The manager does not read them.
	Rules Rules
	Page  string

	// Flags, if set, adds the controller's flags. In --help they are under its Group, or else its Name.
	Flags func(*pflag.FlagSet)
	// Validate, if set, checks the flags once they are parsed, even if the controller is off.
	Validate func() error
	// SyncPeriod is for a controller that polls. Stock may take that much longer to do what a shadow wants.
	SyncPeriod *time.Duration
	Start      Start
}

// Fields are some fields of some objects.
type Fields struct {
	Resource schema.GroupResource
	// Namespace and Labels, if set, narrow the objects.
	Namespace string
	Labels    labels.Set
	// Paths are made of JSON names, as in status.replicas. A map's key
	// comes last, in brackets, as in metadata.labels[example.com/team].
	Paths []string
	// Ambiguous is set if a program that stock can be linked with, as in k3s, writes them too.
	Ambiguous bool
}

// Rules are the rules of a controller's RBAC roles.
type Rules struct {
	// Read is granted to the daemon, which fills the caches. It also covers what a shadow reads live.
	Read []rbacv1.PolicyRule
	// ReadIn is Read for single namespaces, by name.
	ReadIn map[string][]rbacv1.PolicyRule
	// Write covers all requests of the controller's own clients. If it is empty, the controller
	// writes under system:controller:ACCOUNT, the role that the API server keeps for stock.
	Write []rbacv1.PolicyRule
	// Shadow is what a shadow needs that is too wide for Read. Its role is bound to nobody.
	Shadow []rbacv1.PolicyRule
	// View and Edit are for the people who use the controller's resources. View is aggregated to Kubernetes' role view,
	// and Edit to edit and admin. Edit must let nobody cause a write that the role edit could not make itself.
	View, Edit []rbacv1.PolicyRule
}

// Words returns the controller's name and its aliases.
func (r Row[Start]) Words() []string { return append([]string{r.Name}, r.Aliases...) }

// Gated reports whether the controller has a job only on some API servers.
func (r Row[Start]) Gated() bool { return !r.OnlyIfServed.Empty() }

// GatedVersions returns OnlyIfServed in each version that will do, newest first.
func (r Row[Start]) GatedVersions() []schema.GroupVersionResource {
	versions := []schema.GroupVersionResource{r.OnlyIfServed}
	for _, older := range r.OlderVersions {
		versions = append(versions, r.OnlyIfServed.GroupResource().WithVersion(older))
	}
	return versions
}

// Account returns the name of the controller's ServiceAccount.
func (r Row[Start]) Account() string { return cmp.Or(r.ServiceAccount, r.Name) }

// InRelease reports whether a release of Kubernetes is new enough for the controller.
func (r Row[Start]) InRelease(release *version.Version) bool {
	return r.OnlyFrom == "" || release != nil && release.AtLeast(version.MustParseMajorMinor(r.OnlyFrom))
}

// GroupName returns the controller's group in --controllers, if it has one.
func (r Row[Start]) GroupName() string {
	if r.InStock && !r.OnlyByName {
		return BuiltinGroup
	}
	return r.Group
}
