// Package doctor checks a cluster before and after an install, and before an uninstall.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/install"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
)

// Severity is how much a finding matters.
type Severity string

// The severities, worst first.
const (
	// Unchecked stands for a check that could not be made.
	Unchecked Severity = "unchecked"
	Error     Severity = "error"
	Warning   Severity = "warning"
	// Note needs no action.
	Note Severity = "note"
)

var worstFirst = []Severity{Unchecked, Error, Warning, Note}

// Finding is one thing to know. docs/kubectl-reeve.md lists the codes, which never change.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Fix is the command that mends it or, for a note, that tells more.
	Fix string `json:"fix"`
}

func found(severity Severity, code, format string, args ...any) Finding {
	return Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// Report is the result of all checks.
type Report struct {
	// Controllers are those that were checked for.
	Controllers []string  `json:"controllers"`
	Findings    []Finding `json:"findings"`
}

// Options say which install to check. What they leave out is taken from the Reeve that runs, or else is its default.
type Options struct {
	// Controllers is a value of --controllers.
	Controllers     []string
	ServiceAccounts *bool
	// User is who the daemon is to the API server.
	User      string
	Uninstall bool
}

// exam is one run of the checks.
type exam struct {
	*kube.Cluster
	managers.Survey
	release *version.Version
	user    string
	// chosen are to run, and named are those of them that the user asked for by name or group.
	chosen, named controllers.Set
	// checked adds stock's controllers in stock's place, which have its roles and flags and need no hand-over.
	checked         controllers.Set
	serviceAccounts bool
	// inPlace is set if the only Reeve is in kube-controller-manager's place.
	inPlace bool
	// deployments lists those of all namespaces, once.
	deployments func() (*appsv1.DeploymentList, error)
}

// check is named for what could not be checked if it fails.
type check struct {
	subject string
	run     func(*exam, context.Context) ([]Finding, error)
}

var (
	installChecks = []check{
		{"the server's version", (*exam).serverVersion},
		{"the CRDs", (*exam).crds},
		{"the daemon's rights", (*exam).rights},
		{"Reeve's state", (*exam).reeves},
		{"kube-controller-manager", (*exam).stockControllers},
		{"the control plane's machines", (*exam).machines},
		{"the flags", (*exam).stockFlags},
		{"the feature gates that Reeve lacks", (*exam).refusedGates},
		{"the feature gates that Reeve needs", (*exam).neededGates},
		{"the CronJobs' time zone", (*exam).cronJobZones},
		{"the original operators", (*exam).originals},
		{"plant-operator's webhooks", (*exam).plantWebhooks},
		{"what Plants publish", (*exam).plantExposure},
		{"game servers' routes", (*exam).gameServerRoutes},
		{"who runs each controller", (*exam).unattended},
		{"the host-path provisioner", (*exam).hostPathFlag},
		{"volumes and devices", (*exam).refusedWork},
		{"the VolumeAttachments", (*exam).orphanedAttachments},
		{"the budgets", (*exam).budgets},
		{"the node repair policies", (*exam).repairPolicies},
	}
	uninstallChecks = []check{
		{"what to hand back", (*exam).handBack},
		{"node repairs", (*exam).openRepairs},
		{"marks on Nodes", (*exam).repairMarks},
		{"the add-ons' objects", (*exam).dependents},
	}
)

// Run makes the checks. One that fails becomes a finding, and stops no other.
func Run(ctx context.Context, c *kube.Cluster, o Options) (Report, error) {
	e, err := newExam(ctx, c, o)
	if err != nil {
		return Report{}, err
	}
	checks := installChecks
	if o.Uninstall {
		checks = uninstallChecks
	}
	results, err := kube.Each(ctx, checks, func(ctx context.Context, c check) ([]Finding, error) {
		findings, err := c.run(e, ctx)
		if err != nil {
			findings = append(
				findings,
				found(
					Unchecked,
					"check-failed",
					"cannot check %s: %s",
					c.subject,
					kube.Describe(err),
				).fix("kubectl auth can-i --list"),
			)
		}
		return findings, nil
	})
	findings := append([]Finding{}, slices.Concat(results...)...)
	if !o.Uninstall && o.Controllers == nil && e.notInstalled(ctx) {
		findings = beforeInstall(findings)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(worstFirst, a.Severity), slices.Index(worstFirst, b.Severity))
	})
	return Report{Controllers: e.checked.Names(), Findings: findings}, err
}

// notInstalled reports whether the cluster has neither a Lease of Reeve's nor its first role.
func (e *exam) notInstalled(ctx context.Context) bool {
	if len(e.Reeves) > 0 || e.Swapped() {
		return false
	}
	_, err := e.RbacV1().RoleBindings(metav1.NamespaceSystem).Get(ctx, "reeve:daemon", metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// beforeInstall makes notes of what an installation will see to.
func beforeInstall(findings []Finding) []Finding {
	for i, f := range findings {
		if f.Code == "rights-missing" || f.Code == "stock-still-runs" {
			findings[i].Severity = Note
		}
	}
	return slices.Insert(
		findings,
		0,
		found(Note, "not-installed", "Reeve is not installed").fix("kubectl reeve manifests --help"),
	)
}

func newExam(ctx context.Context, c *kube.Cluster, o Options) (*exam, error) {
	e := &exam{Cluster: c, user: o.User}
	e.deployments = sync.OnceValues(func() (*appsv1.DeploymentList, error) {
		return c.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, kube.Cached(metav1.ListOptions{}))
	})
	list := o.Controllers
	if list == nil {
		list = []string{"*"}
	}
	var err error
	if e.chosen, err = controllers.Choose(list); err != nil {
		return nil, err
	}
	e.named = controllers.ChooseNamed(list)
	if e.release, err = c.Release(); err != nil {
		return nil, err
	}
	if e.Survey, err = managers.Take(ctx, c); err != nil {
		return nil, err
	}
	e.inPlace = e.Swapped() && !slices.ContainsFunc(e.Reeves, func(r managers.Reeve) bool { return !r.InPlace() })
	e.choose(o.Controllers != nil)
	if e.inPlace && e.user == install.DaemonUser {
		e.user = install.StockUser
	}
	e.serviceAccounts = ptr.Deref(o.ServiceAccounts, slices.ContainsFunc(e.Reeves, func(r managers.Reeve) bool {
		return r.InPlace() == e.inPlace && r.Settings[stockflags.ServiceAccounts] == "true"
	}))
	return e, nil
}

// choose settles which controllers are checked. Without --controllers, they are those that the Leases show.
func (e *exam) choose(flagged bool) {
	isOn := func(row controllers.Row) bool {
		return slices.ContainsFunc(e.Reeves, func(r managers.Reeve) bool { _, on := r.State(row.Name); return on })
	}
	switch {
	case !flagged && (len(e.Reeves) > 0 || e.Swapped()):
		e.chosen = controllers.All().Where(isOn)
	case e.inPlace: // there, * turns no add-on on
		e.chosen = e.chosen.Where(func(row controllers.Row) bool { return row.InStock || e.named.Has(row.Name) || isOn(row) })
	}
	e.checked = e.chosen.Where(e.Served.Serves)
	e.chosen = e.checked.Where(func(row controllers.Row) bool {
		swapped := e.inPlace || !flagged && isOn(row) && len(e.reevesWith(row.Name)) == 0
		return !row.InStock || !swapped
	})
}

// reevesWith returns the Leases whose replicas have a controller turned on. For one of
// stock's controllers, a Reeve in stock's place counts as stock.
func (e *exam) reevesWith(controller string) []managers.Reeve {
	return slices.DeleteFunc(slices.Clone(e.Reeves), func(r managers.Reeve) bool {
		_, on := r.State(controller)
		return !on || r.InPlace() && controllers.All().InStock().Has(controller)
	})
}

// reapply is the command that installs what some controllers need.
func (e *exam) reapply(set controllers.Set) string {
	command := "kubectl reeve manifests --controllers=" + set.Flag()
	if e.inPlace {
		command += fmt.Sprintf(" --in-place --%s=%t", stockflags.ServiceAccounts, e.serviceAccounts)
	} else if e.serviceAccounts {
		command += " --" + stockflags.ServiceAccounts
	}
	return command + " | kubectl apply --server-side --force-conflicts -f -"
}
