// Package failure tells apart the ways in which a write can fail.
package failure

import (
	"errors"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/worker"
)

// ErrStale is a conflict that means that a cache is behind. The sync is retried
// quietly, and nothing is shown to the user.
var ErrStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind"))

// Blame marks err as reported if it is the fault of the user's object. The
// caller must show it on that object.
func Blame(err error) error {
	if Refused(err) {
		return worker.Reported(err)
	}
	return err
}

// Refused reports whether err is about one object, so that a write of another may well succeed.
func Refused(err error) bool {
	// A quota, a policy and RBAC all answer 403, and only RBAC's refusal is the
	// administrator's to mend. Its wording is all that tells it apart.
	refused := apierrors.IsForbidden(err) && !strings.Contains(err.Error(), `is forbidden: User "`)
	// A webhook may refuse with any code, even 404.
	return refused || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsRequestEntityTooLargeError(err)
}

// MayHaveLanded reports whether a write that ended in err can have taken effect all the same.
func MayHaveLanded(err error) bool {
	var answer apierrors.APIStatus
	return err != nil && (!errors.As(err, &answer) || answer.Status().Code >= http.StatusInternalServerError)
}

// NamespaceClosed reports whether a create was refused because its namespace is terminating or gone.
func NamespaceClosed(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || apierrors.IsNotFound(err) && subject(err).Kind == "namespaces"
}

// Gone reports whether a delete failed because the named object is no more, or another has its name.
func Gone(err error, name string) bool {
	return (apierrors.IsNotFound(err) || apierrors.IsConflict(err)) && subject(err).Name == name
}

// StaleIfGone returns ErrStale for a write that has failed because the named object is no more, and otherwise err.
func StaleIfGone(err error, name string) error {
	if apierrors.IsNotFound(err) && subject(err).Name == name {
		return ErrStale
	}
	return err
}

// subject is the object that an answer is about, which for a webhook's need not be the request's.
func subject(err error) metav1.StatusDetails {
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return ptr.Deref(answer.ErrStatus.Details, metav1.StatusDetails{})
	}
	return metav1.StatusDetails{}
}
