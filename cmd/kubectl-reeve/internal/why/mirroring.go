package why

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/reeve-k8s/reeve/pkg/controller/endpointslicemirroring"
)

// unmirrored says why a Service with no selector has no ready endpoint.
func (q *inquiry) unmirrored(service *corev1.Service) Cause {
	cause := because("NoSelector", "it has no selector, so its EndpointSlices are for you or another program to write")
	written, err := endpoints.get(q, service.Namespace, service.Name)
	if err != nil {
		return cause.from(unseen("its Endpoints", err))
	} else if written == nil || len(written.Subsets) == 0 {
		return cause
	}
	cause = because("NotMirrored", "its Endpoints are not mirrored")
	switch obstacle := endpointslicemirroring.WhyNotMirrored(service, written); {
	case written.Labels[discoveryv1.LabelSkipMirror] == "true":
		return cause.from(
			because(
				"SkipMirror",
				"%s",
				obstacle,
			).try("%s %s-", command("label", "endpoints", written), discoveryv1.LabelSkipMirror),
		)
	case obstacle != "":
		return cause.from(because("NotEligible", "%s", obstacle))
	}
	for _, subset := range written.Subsets {
		if len(subset.Addresses) > 0 {
			return cause.from(q.blame(mirroringController))
		}
	}
	return because("NoReadyAddress", "its Endpoints have no ready address")
}

// unmirroredAddresses counts the addresses of hand-written Endpoints that get no place in a slice.
func (q *inquiry) unmirroredAddresses(service *corev1.Service) []Cause {
	written, err := endpoints.get(q, service.Namespace, service.Name)
	if err != nil {
		return []Cause{unseen("its Endpoints", err)}
	} else if endpointslicemirroring.WhyNotMirrored(service, written) != "" {
		return nil
	}
	limit, _ := strconv.Atoi(q.setting("mirroring-max-endpoints-per-subset")) // no manager starts with another value
	if mirror := endpointslicemirroring.NewMirror(written.Subsets, limit); mirror.Invalid+mirror.Dropped > 0 {
		return []Cause{
			because(
				"NotMirrored",
				"of the addresses in its Endpoints, %d are not valid, and %d are beyond the limit of %d for a subset",
				mirror.Invalid,
				mirror.Dropped,
				limit,
			).asMinor(),
		}
	}
	return nil
}
