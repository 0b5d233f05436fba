package why

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	migrationv1 "k8s.io/api/storagemigration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/clusterroleaggregation"
	"github.com/reeve-k8s/reeve/pkg/controller/storageversionmigrator"
)

func (q *inquiry) clusterRole(role *rbacv1.ClusterRole) (Verdict, error) {
	if role.AggregationRule == nil {
		return because("NotAggregated", "clusterrole %s takes no rules from others", role.Name).fine(), nil
	}
	all, err := clusterRoles.in(q, "")
	if err != nil {
		return Verdict{}, err
	}
	find := func(selector labels.Selector) []*rbacv1.ClusterRole {
		return where(all, func(other *rbacv1.ClusterRole) bool { return selector.Matches(labels.Set(other.Labels)) })
	}
	var causes []Cause
	sources, invalid := clusterroleaggregation.Sources(role, find)
	switch cycle := clusterroleaggregation.Cycle(role, find); {
	case invalid != nil:
		causes = append(causes, because("BadSelector", "%v", invalid).try("%s", command("edit", "clusterrole", role)))
	case cycle != nil:
		causes = append(
			causes,
			because(
				"Cycle",
				"these roles aggregate each other, so a rule that is withdrawn stays in them: %s",
				strings.Join(cycle, ", "),
			).
				titled("ClusterRoles %s aggregate each other", text.Few(sets.List(sets.New(cycle...)))).
				try(`%s --type=merge -p '{"aggregationRule":null}'  # it keeps the rules that it has: check them`, command("patch", "clusterrole", role)),
		)
	case len(sources) == 0 && len(role.Rules) > 0:
		causes = append(
			causes,
			because(
				"HandWritten",
				"it selects no role, and has %s that the first one will replace",
				text.Count(len(role.Rules), "rule"),
			).asMinor(),
		)
	case !equality.Semantic.DeepEqual(clusterroleaggregation.Rules(sources), role.Rules):
		causes = append(
			causes,
			because(reasonStale, "its rules are not those of the roles that it selects").from(q.blame(roleAggregation)),
		)
	}
	for _, source := range sources {
		var rules []string
		for _, rule := range source.Rules {
			rules = append(
				rules,
				strings.Join(rule.Verbs, ",")+" "+strings.Join(slices.Concat(rule.Resources, rule.NonResourceURLs), ","),
			)
		}
		causes = append(
			causes,
			note(
				"Source",
				"clusterrole %s gives %s, which -o yaml lists",
				source.Name,
				text.Count(len(rules), "rule"),
			).about(rules...),
		)
	}
	return decide(
		because("Aggregated", "clusterrole %s has the rules of %s", role.Name, text.Count(len(sources), "role")),
		because(
			"NotAggregated",
			"clusterrole %s may grant what it should not, or not what it should",
			role.Name,
		),
		causes,
	), nil
}

func (q *inquiry) admissionPolicy(policy *admissionv1.ValidatingAdmissionPolicy) (Verdict, error) {
	var causes []Cause
	if policy.Status.ObservedGeneration < policy.Generation {
		causes = append(
			causes,
			because(reasonStale, "its present spec has not been checked").from(q.blame(policyStatusController)),
		)
	} else {
		for _, warning := range ptr.Deref(policy.Status.TypeChecking, admissionv1.TypeChecking{}).ExpressionWarnings {
			first, _, _ := strings.Cut(warning.Warning, "\n")
			causes = append(
				causes,
				because(
					"TypeError",
					"%s: %s",
					warning.FieldRef,
					first,
				).try("%s", command("edit", "validatingadmissionpolicy", policy)),
			)
		}
	}
	if unchecked, err := q.uncheckedKinds(policy); err != nil {
		causes = append(causes, unseen("which kinds were checked", err))
	} else if len(unchecked) > 0 {
		causes = append(
			causes,
			note(
				"Unchecked",
				"wildcards and resources that are not served go unchecked: %s",
				text.Few(unchecked),
			).about(unchecked...),
		)
	}
	return decide(
		because("Checked", "policy %s has no type error", policy.Name),
		because("Faulty", "policy %s may not do what it says", policy.Name),
		causes,
	), nil
}

func (q *inquiry) uncheckedKinds(policy *admissionv1.ValidatingAdmissionPolicy) (unchecked []string, _ error) {
	s, err := q.served()
	for _, rule := range ptr.Deref(policy.Spec.MatchConstraints, admissionv1.MatchResources{}).ResourceRules {
		for _, group := range rule.APIGroups {
			for _, name := range rule.Resources {
				resource := schema.GroupResource{Group: group, Resource: name}
				if slices.Contains(rule.APIVersions, "*") ||
					!slices.ContainsFunc(s.kinds, func(k Kind) bool { return k.Resource.GroupResource() == resource }) {
					unchecked = append(unchecked, resource.String())
				}
			}
		}
	}
	return unchecked, err
}

func (q *inquiry) migration(m *migrationv1.StorageVersionMigration) (Verdict, error) {
	if c := meta.FindStatusCondition(
		m.Status.Conditions,
		string(migrationv1.MigrationFailed),
	); c != nil &&
		c.Status == metav1.ConditionTrue {
		return because("Failed", "migration %s has failed (%s)", m.Name, detail(c.Reason, c.Message)).
			try("%s  # it is final: mend the cause, and make it anew", command("delete", "storageversionmigration", m)).
			stuck(), nil
	}
	step := storageversionmigrator.StepOf(m)
	if step == storageversionmigrator.Done {
		return because("Succeeded", "migration %s has succeeded", m.Name).fine(), nil
	}
	all, err := migrations.in(q, "")
	if err != nil {
		return Verdict{}, err
	}
	waits, runner := because("Waiting", "migration %s of %s is not running", m.Name, &m.Spec.Resource), q.blame(migrator)
	next := storageversionmigrator.Next(
		where(all, func(other *migrationv1.StorageVersionMigration) bool { return other.Spec.Resource == m.Spec.Resource }),
	)
	switch {
	case runner.Reason != reasonAbsent && next != nil && next.Name != m.Name:
		return waits.from(because("Queued", "it is queued behind migration %s", next.Name).asMinor()).stuck(), nil
	case strings.Contains(runner.Message, "migration "+m.Name+": "): // an error that Reeve retries shows only in its state
		failing := because("ControllerFailed", "%s", runner.Message)
		return because("Stalled", "migration %s of %s makes no progress", m.Name, &m.Spec.Resource).
			from(q.refusal(failing, m, runner.Message)).stuck(), nil
	case runner.Reason != reasonAbsent && step == storageversionmigrator.Rewrite:
		return because("Running", "migration %s is rewriting %s", m.Name, &m.Spec.Resource).fine(), nil
	}
	return waits.from(runner).stuck(), nil
}
