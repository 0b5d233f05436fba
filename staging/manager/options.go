package manager

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	cliflag "k8s.io/component-base/cli/flag"
	componentconfig "k8s.io/component-base/config"
	componentoptions "k8s.io/component-base/config/options"
	"k8s.io/klog/v2"
	netutils "k8s.io/utils/net"

	"github.com/reeve-k8s/reeve/staging/features"
	"github.com/reeve-k8s/reeve/staging/internal/serving"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Program describes the daemon that is built on this kit.
type Program struct {
	// Name begins each user agent, and is the default name of the Lease.
	Name    string
	Version string
	// UserAgentVersion, if set, stands for Version in user agents.
	UserAgentVersion string
	// SharesLease is set if kube-controller-manager's replicas stand for the same Lease. That makes the
	// guard needless, and the report is taken off the Lease at a release, since stock would leave it there.
	SharesLease bool
	// YieldsTo, if set, names the Lease in kube-system of another daemon, which keeps the controllers that it runs.
	YieldsTo string
	// NoDefaultKubeconfig leaves $KUBECONFIG and ~/.kube/config unread.
	NoDefaultKubeconfig bool
	// ReadControllers, if set, rewrites the value of --controllers before the table reads it.
	ReadControllers func(list []string) []string
	// SecurePort is the default of --secure-port.
	SecurePort  int
	Controllers Table
	// PodAnnotations are the annotations that compact pods keep.
	PodAnnotations []string
	// Settings, if set, is called once flags are parsed, for values that the
	// leader publishes. Whoever can read the Lease can read them.
	Settings func() map[string]string
	// OnStart, if set, is called once the command line has passed every check.
	OnStart func(klog.Logger)
	// AdoptStock, if set, is called before any of stock's controllers starts as a shadow, with
	// stock's mirror pods. It gives the shadows the settings that the command line has left out.
	AdoptStock func(pods []stockpod.Pod, shadows func(controller string) bool) error
}

// Options holds the flags that belong to no one controller.
type Options struct {
	program Program

	kubeconfig, master string
	qps                float32
	burst              int
	controllers        []string
	election           componentconfig.LeaderElectionConfiguration
	useServiceAccounts bool
	gates              features.Flag
	emulated           features.Emulated
	guard              guardOptions
	shadow             shadowOptions
	serving            *serving.Options
	sections           *cliflag.NamedFlagSets
}

// NewOptions returns the defaults for program.
func NewOptions(program Program) *Options {
	gates := features.Flag{}
	return &Options{
		program: program,
		gates:   gates,
		guard:   guardOptions{off: program.SharesLease},
		// Worker counts bound the requests in flight, and the server's priority
		// and fairness sheds load, so this limit only has to stop a runaway loop.
		qps:         1000,
		burst:       1000,
		controllers: []string{"*"},
		election: componentconfig.LeaderElectionConfiguration{
			LeaderElect:       true,
			LeaseDuration:     metav1.Duration{Duration: 15 * time.Second},
			RenewDeadline:     metav1.Duration{Duration: 10 * time.Second},
			RetryPeriod:       metav1.Duration{Duration: 2 * time.Second},
			ResourceLock:      resourcelock.LeasesResourceLock,
			ResourceName:      program.Name,
			ResourceNamespace: metav1.NamespaceSystem,
		},
		shadow:   shadowOptions{settle: 10 * time.Second},
		serving:  serving.NewOptions(program.Name, program.SecurePort, gates),
		sections: &cliflag.NamedFlagSets{},
	}
}

// AddFlags adds these flags and those of each controller, in kube-controller-manager's sections.
func (o *Options) AddFlags(sections *cliflag.NamedFlagSets) {
	generic := sections.FlagSet("generic")
	generic.StringSliceVar(&o.controllers, "controllers", o.controllers, o.program.Controllers.Help())
	otherwise := "$KUBECONFIG, ~/.kube/config and the pod's service account are tried in turn."
	if o.program.NoDefaultKubeconfig {
		otherwise = "the pod's service account is used."
	}
	generic.StringVar(&o.kubeconfig, "kubeconfig", "", "Path to a kubeconfig. Without it, "+otherwise)
	generic.StringVar(&o.master, "master", "", "The API server's address, in place of the one in the kubeconfig.")
	generic.Float32Var(&o.qps, "kube-api-qps", o.qps,
		"Requests a second that each controller may send. A negative value lifts the limit.")
	generic.IntVar(&o.burst, "kube-api-burst", o.burst,
		"Requests that each controller may send at once, above --kube-api-qps.")
	generic.BoolVar(&o.useServiceAccounts, "use-service-account-credentials", false,
		"Have each controller write as its own service account in kube-system.")
	generic.Var(o.gates, "feature-gates",
		"Kubernetes' feature gates, as NAME=true,NAME=false. Those that are not given follow the API server.")
	generic.Var(&o.emulated, "emulated-version",
		"Behave as kube-controller-manager does in this release, such as 1.36, if the API server's is later.")
	if !o.program.SharesLease {
		o.guard.addFlags(generic)
	}
	componentoptions.BindLeaderElectionFlags(&o.election, generic)
	o.shadow.addFlags(sections.FlagSet("shadow"))
	o.serving.AddFlags(sections)
	for _, row := range o.program.Controllers {
		if row.Flags != nil {
			row.Flags(sections.FlagSet(cmp.Or(row.Group, row.Name)))
		}
	}
	o.sections = sections
}

// FeatureGates returns the value of --feature-gates.
func (o *Options) FeatureGates() features.Flag { return o.gates }

// given reports whether a flag is on the command line.
func (o *Options) given(flag string) bool {
	for _, section := range o.sections.FlagSets {
		if section.Changed(flag) {
			return true
		}
	}
	return false
}

func (o *Options) validateControllers() error {
	for _, row := range o.program.Controllers {
		if row.Validate != nil {
			if err := row.Validate(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Options) validate() error {
	switch {
	case o.qps == 0 || math.IsNaN(float64(o.qps)):
		return fmt.Errorf("--kube-api-qps must not be %v; a negative value lifts the limit", o.qps)
	case o.burst < 1:
		return fmt.Errorf("--kube-api-burst must be at least 1, not %d", o.burst)
	case !o.election.LeaderElect:
		return nil
	case !strings.EqualFold(o.election.ResourceLock, resourcelock.LeasesResourceLock):
		return fmt.Errorf("--leader-elect-resource-lock must be %q, not %q", resourcelock.LeasesResourceLock,
			o.election.ResourceLock)
	case o.election.LeaseDuration.Truncate(time.Second) <= o.election.RenewDeadline.Duration:
		// A Lease holds whole seconds, and a standby must wait longer than the gate stays open.
		return fmt.Errorf(
			"--leader-elect-lease-duration (%s, in whole seconds) must be longer than --leader-elect-renew-deadline (%s)",
			o.election.LeaseDuration.Duration,
			o.election.RenewDeadline.Duration,
		)
	}
	if problems := validation.IsDNS1123Subdomain(o.election.ResourceName); len(problems) > 0 {
		return fmt.Errorf("--leader-elect-resource-name %q: %s", o.election.ResourceName, problems[0])
	}
	if problems := validation.IsDNS1123Label(o.election.ResourceNamespace); len(problems) > 0 {
		return fmt.Errorf("--leader-elect-resource-namespace %q: %s", o.election.ResourceNamespace, problems[0])
	}
	return nil
}

// restConfig loads the daemon's own credentials.
func (o *Options) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	if o.program.NoDefaultKubeconfig {
		rules = &clientcmd.ClientConfigLoadingRules{}
	}
	rules.ExplicitPath = o.kubeconfig
	rules.WarnIfAllMissing = false // the error below says it
	overrides := &clientcmd.ConfigOverrides{}
	overrides.ClusterInfo.Server = o.master
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, explainEmptyKubeconfig(loader, rules)
	} else if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// Otherwise a typing error would be waited for, like a server that is down.
	if server, _, err := rest.DefaultServerUrlFor(config); err != nil || !isHTTP(server) {
		return nil, fmt.Errorf("the API server's address %q, from --master or the kubeconfig, is not a valid https URL",
			config.Host)
	}
	config.QPS, config.Burst = o.qps, o.burst
	config.DisableCompression = true // as in stock: near its API server, the CPU of both ends is dearer than the network
	config.UserAgent = o.program.Name + "/" + cmp.Or(o.program.UserAgentVersion, o.program.Version)
	return config, nil
}

func isHTTP(server *url.URL) bool {
	_, portErr := netutils.ParsePort(cmp.Or(server.Port(), "443"), false)
	return portErr == nil && (server.Scheme == "https" || server.Scheme == "http")
}

// explainEmptyKubeconfig tells apart the faults that client-go reports as one.
func explainEmptyKubeconfig(loader clientcmd.ClientConfig, rules *clientcmd.ClientConfigLoadingRules) error {
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	raw, err := loader.RawConfig()
	switch current := raw.Contexts[raw.CurrentContext]; {
	case files == "":
		return errors.New("--kubeconfig is needed outside a pod")
	case err != nil || len(raw.Clusters) == 0:
		return fmt.Errorf("no kubeconfig names a cluster (tried %s): set --kubeconfig to one that does", files)
	case current == nil:
		return fmt.Errorf("kubeconfig %s has no current-context", files)
	default:
		return fmt.Errorf("kubeconfig %s has no server for cluster %q, which context %q names", files, current.Cluster,
			raw.CurrentContext)
	}
}
