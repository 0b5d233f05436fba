package namespace

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// report is what one pass has found.
type report struct {
	discoveryErr, parseErr error
	deleteErrs             []error
	// remaining and finalizers count the objects that are still there.
	remaining  map[schema.GroupResource]int
	finalizers map[string]int
}

func (r *report) add(resource schema.GroupResource, left []metav1.PartialObjectMetadata, err error) {
	if err != nil {
		r.deleteErrs = append(r.deleteErrs, err)
	}
	for _, obj := range left {
		r.remaining[resource]++
		for _, finalizer := range obj.Finalizers {
			r.finalizers[finalizer]++
		}
	}
}

func (r *report) err() error {
	return errors.Join(r.discoveryErr, r.parseErr, errors.Join(r.deleteErrs...))
}

// empty reports whether the namespace is known to hold nothing.
func (r *report) empty() bool {
	return len(r.remaining) == 0 && r.err() == nil
}

// finding is one condition. It is True if it has details.
type finding struct {
	kind                  corev1.NamespaceConditionType
	details               []string
	reason, lead          string
	calmReason, calmWords string
}

// findings has stock's reasons and wording, which runbooks search for, and which a takeover must not rewrite.
func (r *report) findings() []finding {
	var remaining, finalizers []string
	for resource, count := range r.remaining {
		remaining = append(remaining, fmt.Sprintf("%s.%s has %d resource instances", resource.Resource, resource.Group, count))
	}
	for finalizer, count := range r.finalizers {
		finalizers = append(finalizers, fmt.Sprintf("%s in %d resource instances", finalizer, count))
	}
	var discoveryLead string
	if groups, partial := discovery.GroupDiscoveryFailedErrorGroups(r.discoveryErr); partial {
		discoveryLead = fmt.Sprintf("Discovery failed for some groups, %d failing: ", len(groups))
	}
	return []finding{
		{corev1.NamespaceDeletionDiscoveryFailure, texts(r.discoveryErr), "DiscoveryFailed", discoveryLead,
			"ResourcesDiscovered", "All resources successfully discovered"},
		{corev1.NamespaceDeletionGVParsingFailure, texts(r.parseErr), "GroupVersionParsingFailed", "",
			"ParsedGroupVersions", "All legacy kube types successfully parsed"},
		{corev1.NamespaceDeletionContentFailure, texts(r.deleteErrs...), "ContentDeletionFailed", fmt.Sprintf("Failed to delete all resource types, %d remaining: ", len(r.deleteErrs)),
			"ContentDeleted", "All content successfully deleted, may be waiting on finalization"},
		{corev1.NamespaceContentRemaining, remaining, "SomeResourcesRemain", "Some resources are remaining: ",
			"ContentRemoved", "All content successfully removed"},
		{corev1.NamespaceFinalizersRemaining, finalizers, "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: ",
			"ContentHasNoFinalizers", "All content-preserving finalizers finished"},
	}
}

func texts(errs ...error) []string {
	var all []string
	for _, err := range errs {
		if err != nil {
			all = append(all, err.Error())
		}
	}
	return all
}

// status returns old with the report in its conditions.
func (r *report) status(old corev1.NamespaceStatus, now time.Time) corev1.NamespaceStatus {
	status := corev1.NamespaceStatus{Phase: corev1.NamespaceTerminating, Conditions: slices.Clone(old.Conditions)}
	for _, f := range r.findings() {
		next := corev1.NamespaceCondition{Type: f.kind, Status: corev1.ConditionFalse, Reason: f.calmReason, Message: f.calmWords, LastTransitionTime: metav1.NewTime(now)}
		if len(f.details) > 0 {
			slices.Sort(f.details)
			next.Status, next.Reason, next.Message = corev1.ConditionTrue, f.reason, notice.Shorten(f.lead+strings.Join(f.details, ", "))
		}
		i := slices.IndexFunc(status.Conditions, func(c corev1.NamespaceCondition) bool { return c.Type == f.kind })
		if i < 0 {
			status.Conditions = append(status.Conditions, next)
			continue
		}
		if status.Conditions[i].Status == next.Status {
			next.LastTransitionTime = status.Conditions[i].LastTransitionTime
		}
		status.Conditions[i] = next
	}
	return status
}
