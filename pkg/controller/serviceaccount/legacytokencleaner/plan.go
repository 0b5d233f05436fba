package legacytokencleaner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/secretcache"
)

// Action is what happens to a token.
type Action int

// The actions.
const (
	Keep Action = iota
	// Invalidate labels it, which already makes the API server refuse it.
	Invalidate
	Delete
)

// Plan returns what happens to a token unless a pod names it. cutoff is now, less the clean-up period.
// account may be nil.
func Plan(token *secretcache.Secret, account *corev1.ServiceAccount, cutoff time.Time) Action {
	// Only an auto-generated token is in its account's list.
	generated := token.BelongsTo(account) &&
		slices.ContainsFunc(account.Secrets, func(listed corev1.ObjectReference) bool { return listed.Name == token.Name })
	if !generated || token.DeletionTimestamp != nil || !token.CreationTimestamp.Time.Before(cutoff) {
		return Keep
	}
	if lastUsed, used := token.Labels[secretcache.LastUsedLabel]; used && !endedBy(lastUsed, cutoff) {
		return Keep
	}
	invalidSince := token.Labels[secretcache.InvalidSinceLabel]
	if _, err := time.Parse(time.DateOnly, invalidSince); err != nil {
		return Invalidate
	}
	if endedBy(invalidSince, cutoff) {
		return Delete
	}
	return Keep
}

// endedBy reports whether all of a UTC date lies before cutoff. It is false for what is no date.
func endedBy(date string, cutoff time.Time) bool {
	start, err := time.Parse(time.DateOnly, date)
	return err == nil && !cutoff.Before(start.AddDate(0, 0, 1))
}

// SecretsOf returns the names of all Secrets that a pod refers to.
func SecretsOf(pod *corev1.PodSpec) sets.Set[string] {
	names := sets.New[string]()
	for _, reference := range pod.ImagePullSecrets {
		names.Insert(reference.Name)
	}
	containers := slices.Concat(pod.InitContainers, pod.Containers)
	for _, ephemeral := range pod.EphemeralContainers {
		containers = append(containers, corev1.Container(ephemeral.EphemeralContainerCommon))
	}
	for i := range containers {
		for _, source := range containers[i].EnvFrom {
			names.Insert(orZero(source.SecretRef).Name)
		}
		for _, variable := range containers[i].Env {
			names.Insert(orZero(orZero(variable.ValueFrom).SecretKeyRef).Name)
		}
	}
	for i := range pod.Volumes {
		names.Insert(secretsOfVolume(&pod.Volumes[i].VolumeSource)...)
	}
	return names.Delete("")
}

// secretsOfVolume returns "" for each kind of volume that this one is not.
func secretsOfVolume(volume *corev1.VolumeSource) []string {
	names := []string{orZero(volume.Secret).SecretName, orZero(volume.AzureFile).SecretName}
	for _, source := range orZero(volume.Projected).Sources {
		names = append(names, orZero(source.Secret).Name)
	}
	for _, reference := range []*corev1.LocalObjectReference{
		orZero(volume.CSI).NodePublishSecretRef,
		orZero(volume.CephFS).SecretRef,
		orZero(volume.Cinder).SecretRef,
		orZero(volume.FlexVolume).SecretRef,
		orZero(volume.ISCSI).SecretRef,
		orZero(volume.RBD).SecretRef,
		orZero(volume.ScaleIO).SecretRef,
		orZero(volume.StorageOS).SecretRef,
	} {
		names = append(names, orZero(reference).Name)
	}
	return names
}

func orZero[T any](pointer *T) T {
	var zero T
	return ptr.Deref(pointer, zero)
}
