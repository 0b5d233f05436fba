package tokens

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/secretcache"
)

// Complete reports whether a Secret has all that the controller fills in. ca is zero if there is no bundle.
func Complete(secret *secretcache.Secret, ca [sha256.Size]byte) bool {
	return secret.HasToken && secret.HasNamespace && (ca == [sha256.Size]byte{} || secret.CA == ca)
}

func validName(account string) bool {
	return len(validation.ValidateServiceAccountName(account, false)) == 0
}

func (c *Controller) syncSecret(ctx context.Context, key cache.ObjectName) error {
	secret, found := index.Get(c.config.Secrets, key)
	if !found {
		return nil
	}
	cached, _ := index.Get(c.config.Accounts, accountOf(secret))
	if secret.BelongsTo(cached) && Complete(secret, c.bundleDigest) {
		return nil
	}
	if name := accountOf(secret).Name; len(rest.IsValidPathSegmentName(name)) > 0 {
		// No request can show that there is no such account, so the Secret stays, as with stock.
		c.config.Recorder.Eventf(notice.About(corev1.SchemeGroupVersion.WithKind("Secret"), secret),
			corev1.EventTypeWarning, "ServiceAccountNotFound", "%q is not the name of a ServiceAccount", notice.Shorten(name))
		return nil
	}
	// Neither a token nor a deletion can be taken back, so the account is read live.
	account, err := c.liveAccount(ctx, accountOf(secret))
	switch {
	case err != nil:
		return err
	case !secret.BelongsTo(account):
		return c.delete(ctx, secret, account)
	case Complete(secret, c.bundleDigest):
		return nil
	}
	return c.fill(ctx, secret, account)
}

// liveAccount returns nil if there is none.
func (c *Controller) liveAccount(ctx context.Context, key cache.ObjectName) (account *corev1.ServiceAccount, _ error) {
	if !validName(key.Name) {
		return account, nil
	}
	found, err := c.config.Client.CoreV1().ServiceAccounts(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	switch {
	case err == nil:
		account = found
	case !failure.Gone(err, key.Name) || apierrors.IsUnexpectedServerError(err):
		return nil, fmt.Errorf("reading its ServiceAccount: %w", err)
	}
	return account, nil
}

func (c *Controller) delete(ctx context.Context, secret *secretcache.Secret, namesake *corev1.ServiceAccount) error {
	if secret.DeletionTimestamp != nil {
		return nil
	}
	judged := &metav1.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion}
	err := c.config.Client.CoreV1().Secrets(secret.Namespace).
		Delete(ctx, secret.Name, metav1.DeleteOptions{Preconditions: judged})
	if failure.Gone(err, secret.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("deleting it: %w", err)
	}
	message := fmt.Sprintf("Deleted the Secret, since ServiceAccount %q does not exist", secret.AccountName)
	if namesake != nil {
		message = fmt.Sprintf("Deleted the Secret, since it is for an earlier ServiceAccount %q", secret.AccountName)
	}
	c.config.Recorder.Event(notice.About(corev1.SchemeGroupVersion.WithKind("Secret"), secret),
		corev1.EventTypeWarning, "ServiceAccountNotFound", notice.Shorten(message))
	klog.FromContext(ctx).Info("Deleted a token whose ServiceAccount has gone")
	return nil
}

func (c *Controller) fill(ctx context.Context, cached *secretcache.Secret, account *corev1.ServiceAccount) error {
	if err := c.config.Admit(ctx, "fill in secrets "+cache.MetaObjectToName(cached).String()); err != nil {
		return err
	}
	secrets := c.config.Client.CoreV1().Secrets(cached.Namespace)
	secret, err := secrets.Get(ctx, cached.Name, metav1.GetOptions{})
	if failure.Gone(err, cached.Name) || err == nil && secret.ResourceVersion != cached.ResourceVersion {
		return nil // the event of that change brings the key back
	} else if err != nil {
		return fmt.Errorf("reading it: %w", err)
	}

	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	if !cached.HasToken {
		if secret.Data[corev1.ServiceAccountTokenKey], err = c.issuer.Current(ctx).issue(account, secret.Name); err != nil {
			return err
		}
	}
	if !cached.HasNamespace {
		secret.Data[corev1.ServiceAccountNamespaceKey] = []byte(secret.Namespace)
	}
	if len(c.bundle) > 0 && cached.CA != c.bundleDigest {
		secret.Data[corev1.ServiceAccountRootCAKey] = c.bundle
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, corev1.ServiceAccountUIDKey, string(account.UID))

	_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	if failure.Gone(err, cached.Name) {
		return nil
	} else if err != nil {
		return failure.Blame(fmt.Errorf("filling it in: %w", err)) // it may be immutable, for one
	}
	klog.FromContext(ctx).Info("Filled in a token Secret", "serviceAccount", account.Name, "issued", !cached.HasToken)
	return nil
}

// removeReference takes a Secret that was seen to go out of its account's list.
func (c *Controller) removeReference(ctx context.Context, key cache.ObjectName) error {
	accountName, secretName, _ := strings.Cut(key.Name, "/")
	if _, back := index.Get(c.config.Secrets, cache.NewObjectName(key.Namespace, secretName)); back {
		return nil
	}
	account, err := c.liveAccount(ctx, cache.NewObjectName(key.Namespace, accountName))
	isIt := func(reference corev1.ObjectReference) bool { return reference.Name == secretName }
	if account == nil || !slices.ContainsFunc(account.Secrets, isIt) {
		return err
	}
	account.Secrets = slices.DeleteFunc(account.Secrets, isIt)
	_, err = c.config.Client.CoreV1().ServiceAccounts(key.Namespace).Update(ctx, account, metav1.UpdateOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the Secret from its ServiceAccount: %w", err)
	}
	return nil
}
