package children

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
)

// explain says which write failed, and whose problem that is.
func (c *Child[T]) explain(verb string, err error) error {
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && c.Relation != Absent {
		err = failure.ErrStale
	}
	return failure.Blame(fmt.Errorf("%s %s: %w", verb, c, err))
}
