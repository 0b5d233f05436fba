package resourceclaim

import (
	"encoding/json"
	"slices"
	"strconv"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/gauges"
	"github.com/reeve-k8s/reeve/staging/index"
)

// The names and labels are those of stock 1.37.
var (
	claimGauge = gauges.New("dynamic_resource_allocation_resource_claims", "ResourceClaims.",
		"allocated", "admin_access", "source")
	counts  = gauges.Register(claimGauge)
	creates = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "dynamic_resource_allocation_resourceclaim_creates_total", Help: "Attempts to create a claim from a template.",
	}, []string{"status", "admin_access", "owner_api_group", "owner_api_kind"})
)

func init() {
	legacyregistry.MustRegister(creates)
}

func adminAccess(spec *resourcev1.ResourceClaimSpec) string {
	return strconv.FormatBool(slices.ContainsFunc(spec.Devices.Requests, func(request resourcev1.DeviceRequest) bool {
		return request.Exactly != nil && ptr.Deref(request.Exactly.AdminAccess, false)
	}))
}

func countCreate(rawSpec json.RawMessage, err error) {
	status := "success"
	if err != nil {
		status = "failure"
	}
	var spec resourcev1.ResourceClaimSpec
	_ = json.Unmarshal(rawSpec, &spec) // the API server has accepted it in the template
	creates.WithLabelValues(status, adminAccess(&spec), "", "Pod").Inc()
}

func (c *Controller) count(counts gauges.Counts) {
	for _, claim := range index.All(c.config.Claims) {
		source := ""
		if claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true" {
			source = "extended_resource"
		} else if claim.Annotations[resourcev1.PodResourceClaimAnnotation] != "" {
			source = "resource_claim_template"
		}
		counts.Inc(claimGauge, strconv.FormatBool(claim.Status.Allocation != nil), adminAccess(&claim.Spec), source)
	}
}
