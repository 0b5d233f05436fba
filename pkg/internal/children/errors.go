package children

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reeve-k8s/reeve/staging/worker"
)

// ErrStale is a conflict that means that a cache is behind. The sync is retried
// quietly, and nothing is shown to the user.
var ErrStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind"))

// explain says which write failed, and whose problem that is.
func (c *Child[T]) explain(verb string, err error) error {
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && c.Relation != Absent {
		err = ErrStale
	}
	err = fmt.Errorf("%s %s: %w", verb, c, err)
	// A quota, a policy and RBAC all answer 403, and only RBAC's refusal is the
	// administrator's to mend. Its wording is all that tells it apart.
	refused := apierrors.IsForbidden(err) && !strings.Contains(err.Error(), `is forbidden: User "`)
	if refused || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return worker.Reported(err)
	}
	return err
}
