package manager

import (
	"cmp"
	"slices"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	componentconfig "k8s.io/component-base/config"

	"github.com/reeve-k8s/reeve/staging/internal/election"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// Plan is what a daemon would do with its command line, as far as that is known without a request.
type Plan struct {
	// Config has the daemon's own credentials.
	Config *rest.Config
	// Controllers are those that are turned on. Accounts maps those that do not write as the daemon to their account.
	Controllers Table
	Accounts    map[string]string
	Election    componentconfig.LeaderElectionConfiguration
}

// Plan checks the flags as Run does, but opens no port and sends no request.
func (o *Options) Plan() (Plan, error) {
	lineup, err := o.lineup()
	if err = cmp.Or(err, o.validateControllers(), o.validate(), o.serving.Validate()); err != nil {
		return Plan{}, err
	}
	plan := Plan{Election: o.election, Accounts: map[string]string{}}
	plan.Controllers = slices.DeleteFunc(slices.Clone(o.program.Controllers), func(row Descriptor) bool {
		return lineup.run[row.Name] == roster.Off || o.gates.TurnsOff(row.FeatureGate) ||
			row.MissingKey != nil && row.MissingKey() != ""
	})
	for _, row := range plan.Controllers {
		if o.usesAccount(row) {
			plan.Accounts[row.Name] = row.Account()
		}
	}
	if plan.Config, err = o.restConfig(); err != nil {
		return plan, err
	}
	client, err := kubernetes.NewForConfig(plan.Config)
	if err == nil && o.election.LeaderElect {
		_, err = election.New(election.Config{LeaderElectionConfiguration: o.election, Client: client, Identity: "plan"})
	}
	return plan, err
}

// usesAccount reports whether a controller writes as its own service account.
func (o *Options) usesAccount(row Descriptor) bool {
	return !row.AlwaysAsDaemon && (o.useServiceAccounts || row.NeverAsDaemon)
}
