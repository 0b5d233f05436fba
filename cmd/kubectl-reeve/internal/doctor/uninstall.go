package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/repairs"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/marks"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// handBack goes by stock's flags where it can, so that it also finds what a Reeve that is already gone had taken.
func (e *exam) handBack(context.Context) ([]Finding, error) {
	var findings []Finding
	needed := e.Needed()
	for _, pod := range e.StockPods {
		if given := needed.Where(func(row controllers.Row) bool { return !pod.Runs(row) }); len(given) > 0 {
			flag := pod.With(given)
			if keyless := given.Where(func(row controllers.Row) bool { return !pod.Command.HasKeyFor(row.Name) }); len(keyless) > 0 {
				flag += ", and give it Reeve's key flags of " + strings.Join(keyless.Names(), " and ")
			}
			findings = append(findings, found(Error, "hand-back", "kube-controller-manager on node %s must take back %s", pod.Node, text.Few(given.Names())).
				fix(editStock, pod.Node, flag))
		}
	}
	taken := controllers.All().InStock().Where(func(row controllers.Row) bool {
		return slices.ContainsFunc(e.Reeves, func(r managers.Reeve) bool { return r.Runs(row.Name) && !r.InPlace() })
	}).Names()
	if len(e.StockPods) == 0 && len(taken) > 0 {
		findings = append(findings, found(Error, "hand-back", "Reeve runs %s, which kube-controller-manager must take back. Its flags cannot be seen, so stop Reeve's first", text.Few(taken)).
			fix(editReeve, "add -builtin to --controllers, then remove -"+strings.Join(taken, ",-")+" from stock's"))
	}
	return findings, nil
}

func (e *exam) openRepairs(ctx context.Context) ([]Finding, error) {
	policies, err := kube.List[v1alpha1.NodeRepairPolicy](ctx, e.Cluster, v1alpha1.NodeRepairPolicies, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	open, err := repairs.UnderWay(ctx, e.Cluster, policies)
	var findings []Finding
	for _, r := range open {
		finding := found(Error, "repair-under-way", "the repair of %s is in phase %s, and can still be cancelled", r.Subject(), r.Phase).
			fix("kubectl delete noderepairpolicy %s", r.Policy)
		if r.PastUndoing {
			finding = found(Error, "repair-under-way", "the repair of %s is past undoing, in phase %s. Let it finish, and do not pause it, or its machine and marks are stranded", r.Subject(), r.Phase).
				fix("kubectl wait noderepair/%s --for=jsonpath='{.status.finishedAt}' --timeout=1h", r.Name)
		}
		findings = append(findings, finding)
	}
	for _, policy := range policies {
		if !policy.Spec.Paused && !policy.Spec.DryRun {
			findings = append(findings, found(Warning, "policy-active", "policy %s could begin a repair while you uninstall", policy.Name).
				fix("kubectl delete noderepairpolicy %s", policy.Name))
		}
		if c := meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.PolicyAttention); c != nil && c.Status == metav1.ConditionTrue {
			findings = append(findings, found(Warning, "policy-attention", "policy %s needs a person, and nothing will say so afterwards: %s", policy.Name, c.Message).
				fix("kubectl describe noderepairpolicy %s", policy.Name))
		}
	}
	return findings, err
}

// repairMarks finds what repairs that are no more have left on Nodes.
func (e *exam) repairMarks(ctx context.Context) ([]Finding, error) {
	open, err := repairs.UnderWay(ctx, e.Cluster, nil)
	if err != nil {
		return nil, err
	}
	nodes, err := e.CoreV1().Nodes().List(ctx, kube.Cached(metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	standing := func(record string) bool {
		return slices.ContainsFunc(open, func(r repairs.Repair) bool { return r.Name == record })
	}
	var findings []Finding
	for _, node := range kube.ByName(resource.Pointers(nodes.Items)) {
		if clean := marks.Without(node, standing); clean != nil {
			patch, err := patchBetween(node, clean)
			if err != nil {
				return findings, err
			}
			findings = append(findings, found(Error, "repair-marks-left", "node/%s still has a taint, a cordon or an annotation of a repair that has ended", node.Name).
				fix("kubectl patch node %s -p %s", node.Name, text.Word(patch)))
		}
	}
	return findings, nil
}

func patchBetween(old, wanted *corev1.Node) (string, error) {
	from, fromErr := json.Marshal(old)
	to, toErr := json.Marshal(wanted)
	patch, err := strategicpatch.CreateTwoWayMergePatch(from, to, old)
	return string(patch), errors.Join(fromErr, toErr, err)
}

// dependents finds the objects that nobody would keep, and that deleting a CRD would destroy.
func (e *exam) dependents(ctx context.Context) ([]Finding, error) {
	var findings []Finding
	for _, d := range []struct {
		addOn
		noun    string
		finding Finding
	}{
		{plants, "Plant", found(Error, "plants-remain", "Deleting their CRD deletes their applications. Keep it and start plant-operator, or keep the applications without their Plants").
			fix("kubectl delete plants --all --all-namespaces --cascade=orphan")},
		{midoNet, "Translation", found(Error, "translations-remain", "They are the cluster's network: keep their CRD, stop Reeve's MidoNet controllers, and start midonet-kube-controllers").
			fix("kubectl -n kube-system scale deployment midonet-kube-controllers --replicas=1")},
		{gameServers, "annotated GameServer", found(Warning, "routes-remain", "Their routes stay, but new servers get none until Octops' controller runs").
			fix("kubectl -n octops-system scale deployment octops-ingress-controller --replicas=1  # or wherever it is installed")},
	} {
		count, err := e.work(ctx, d.addOn)
		if err != nil {
			return findings, err
		} else if count > 0 {
			d.finding.Message = "the cluster has " + text.Count(count, d.noun) + ". " + d.finding.Message
			findings = append(findings, d.finding)
		}
	}
	return findings, nil
}
