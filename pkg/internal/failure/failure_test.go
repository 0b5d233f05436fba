package failure

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAnswersAreToldApart(t *testing.T) {
	for want, err := range map[string]error{
		"closed":        apierrors.NewNotFound(corev1.Resource("namespaces"), "shop"),
		"gone":          apierrors.NewConflict(corev1.Resource("Pod"), "web", errors.New("another UID")),
		"a webhook's":   apierrors.NewNotFound(corev1.Resource("configmaps"), "sidecar"),
		"may be landed": apierrors.NewTimeoutError("slow", 1),
	} {
		err = fmt.Errorf("writing: %w", err)
		if NamespaceClosed(err) != (want == "closed") || Gone(err, "web") != (want == "gone") || MayHaveLanded(err) != (want == "may be landed") {
			t.Errorf("%v is not taken as %s", err, want)
		}
	}
}
