package volumes

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Use is one volume of one pod.
type Use struct {
	Pod *podcache.Pod
	// Volume is its name in the pod's spec.
	Volume string
	// Name is empty if the volume is never attached.
	Name Name
	// FlexDriver is set for a Flex volume.
	FlexDriver string

	// Claim is empty for an inline volume. PersistentVolume is nil if the claim leads to none that is the pod's.
	Claim            string
	PersistentVolume *corev1.PersistentVolume
	// NeverBound is set for a claim that is still waiting for its first volume.
	NeverBound bool
	// Migrated is what an inline volume is to its CSI driver.
	Migrated *corev1.PersistentVolumeSpec
}

// Unresolved reports whether the caches cannot tell which volume this is.
func (u Use) Unresolved() bool { return u.Claim != "" && u.PersistentVolume == nil }

// AccessModes returns those that the attacher goes by, which a migration can narrow. Inline iSCSI and FC have none.
func (u Use) AccessModes() []corev1.PersistentVolumeAccessMode {
	switch volume := u.PersistentVolume; {
	case volume != nil && translator.IsPVMigratable(volume):
		if translated, err := translator.TranslateInTreePVToCSI(klog.Logger{}, volume); err == nil {
			return translated.Spec.AccessModes
		}
		return volume.Spec.AccessModes
	case volume != nil:
		return volume.Spec.AccessModes
	case u.Migrated != nil:
		return u.Migrated.AccessModes
	}
	return nil
}

// Usage answers from the caches which volumes a pod uses, and which pods use a volume.
type Usage struct {
	pods    podcache.Informer
	claims  ClaimInformer
	volumes Informer

	podsByClaim, podsByInline *index.ByKeys[*podcache.Pod]
	byClaim, byName           *index.ByKeys[*corev1.PersistentVolume]
	claimsByVolume            *index.ByKeys[*corev1.PersistentVolumeClaim]
}

// NewUsage adds the indexes that it needs.
func NewUsage(pods podcache.Informer, claims ClaimInformer, volumes Informer) (*Usage, error) {
	u := &Usage{pods: pods, claims: claims, volumes: volumes}
	var errs [5]error
	u.podsByClaim, errs[0] = IndexPodsByClaim(pods)
	u.byClaim, errs[1] = IndexByClaim(volumes)
	u.claimsByVolume, errs[2] = IndexClaimsByVolume(claims)
	u.byName, errs[3] = index.NewByKeys(volumes, "reeve.dev/volume", func(volume *corev1.PersistentVolume) []string {
		if name := NameOf(volume); name != "" {
			return []string{string(name)}
		}
		return nil
	})
	u.podsByInline, errs[4] = index.NewByKeys(pods, "reeve.dev/volume", func(pod *podcache.Pod) (names []string) {
		for _, use := range InlineUses(pod) {
			if use.Name != "" {
				names = append(names, string(use.Name))
			}
		}
		return names
	})
	return u, errors.Join(errs[:]...)
}

// InlineUses returns those of the disks that a pod's own spec describes.
func InlineUses(pod *podcache.Pod) (uses []Use) {
	for _, volume := range pod.StorageOrNone().Inline {
		use := Use{Pod: pod, Volume: volume.Name}
		use.Name, use.Migrated = nameOfInline(&volume, pod.Namespace)
		if volume.FlexVolume != nil {
			use.FlexDriver = volume.FlexVolume.Driver
		}
		uses = append(uses, use)
	}
	return uses
}

// Of returns a pod's claims and inline disks.
func (u *Usage) Of(pod *podcache.Pod) []Use {
	uses := InlineUses(pod)
	for _, volume := range pod.StorageOrNone().Claims {
		use := Use{Pod: pod, Volume: volume.Volume, Claim: volume.Claim, PersistentVolume: u.resolve(pod, volume)}
		if use.PersistentVolume != nil {
			use.Name = NameOf(use.PersistentVolume)
			if flex := use.PersistentVolume.Spec.FlexVolume; flex != nil {
				use.FlexDriver = flex.Driver
			}
		} else if claim, found := index.Get(u.claims, cache.NewObjectName(pod.Namespace, volume.Claim)); found {
			use.NeverBound = !metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnBindCompleted) &&
				claim.Status.Phase == corev1.ClaimPending
		}
		uses = append(uses, use)
	}
	return uses
}

func (u *Usage) resolve(pod *podcache.Pod, source podcache.VolumeClaim) *corev1.PersistentVolume {
	claim, found := index.Get(u.claims, cache.NewObjectName(pod.Namespace, source.Claim))
	if !found || claim.Status.Phase != corev1.ClaimBound || source.Ephemeral && !metav1.IsControlledBy(claim, pod) {
		return nil
	}
	if volume, _ := index.Get(u.volumes, cache.ObjectName{Name: claim.Spec.VolumeName}); BoundTo(volume, claim) {
		return volume
	}
	return nil
}

// Volumes returns the PersistentVolumes that have a name.
func (u *Usage) Volumes(name Name) []*corev1.PersistentVolume { return u.byName.Under(string(name)) }

// Claims returns the claims that those volumes name, and those that name them.
func (u *Usage) Claims(name Name) (keys []cache.ObjectName) {
	for _, volume := range u.Volumes(name) {
		keys = append(keys, u.claimsOf(volume)...)
	}
	return keys
}

func (u *Usage) claimsOf(volume *corev1.PersistentVolume) (keys []cache.ObjectName) {
	if volume.Spec.ClaimRef != nil {
		keys = append(keys, ClaimKey(volume))
	}
	for _, claim := range u.claimsByVolume.Under(volume.Name) {
		if key := cache.MetaObjectToName(claim); key != ClaimKey(volume) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Pods returns, oldest first, the pods that have the volume inline, or name one of its Claims.
func (u *Usage) Pods(name Name) []*podcache.Pod {
	pods := u.podsByInline.Under(string(name))
	for _, claim := range u.Claims(name) {
		pods = append(pods, u.PodsOf(claim)...)
	}
	slices.SortFunc(pods, func(a, b *podcache.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.UID, b.UID))
	})
	return slices.CompactFunc(pods, func(a, b *podcache.Pod) bool { return a.UID == b.UID })
}

// PodsOf returns the pods that name a claim.
func (u *Usage) PodsOf(claim cache.ObjectName) []*podcache.Pod {
	return u.podsByClaim.Under(claim.String())
}

// OfDriver returns the volumes of a CSI driver. It looks at every name, so it is for rare events.
func (u *Usage) OfDriver(driver string) (names []Name) {
	for _, name := range slices.Concat(u.byName.Keys(), u.podsByInline.Keys()) {
		if its, _, _ := Name(name).CSI(); its == driver {
			names = append(names, Name(name))
		}
	}
	return names
}

// Handlers returns handlers that call enqueue for each volume whose use may have changed. samePod reports whether an
// update of a pod makes no difference.
func (u *Usage) Handlers(
	enqueue func(name Name, replayed bool), samePod func(old, pod *podcache.Pod) bool,
) []worker.Handler {
	return []worker.Handler{
		worker.On(u.pods, func(change worker.Change[*podcache.Pod]) {
			for _, pod := range change.Versions() {
				if pod.Storage == nil || samePod(change.Old, change.New) {
					continue
				}
				for _, name := range u.NamesFor(pod) {
					enqueue(name, change.Replayed)
				}
			}
		}),
		worker.On(u.claims, func(change worker.Change[*corev1.PersistentVolumeClaim]) {
			for _, claim := range change.Versions() {
				for _, name := range u.namesOfClaim(cache.MetaObjectToName(claim), claim) {
					enqueue(name, change.Replayed)
				}
			}
		}),
		worker.On(u.volumes, func(change worker.Change[*corev1.PersistentVolume]) {
			for _, name := range namesOf(change.Versions()) {
				enqueue(name, change.Replayed)
			}
		}),
	}
}

// NamesFor returns the volumes that a pod uses, and those that its unresolved claims may stand for.
func (u *Usage) NamesFor(pod *podcache.Pod) (names []Name) {
	for _, use := range InlineUses(pod) {
		if use.Name != "" {
			names = append(names, use.Name)
		}
	}
	for _, key := range ClaimsOf(pod) {
		claim, _ := index.Get(u.claims, key)
		names = append(names, u.namesOfClaim(key, claim)...)
	}
	return names
}

func (u *Usage) namesOfClaim(key cache.ObjectName, claim *corev1.PersistentVolumeClaim) []Name {
	related := u.byClaim.Under(key.String())
	if claim != nil {
		if volume, found := index.Get(u.volumes, cache.ObjectName{Name: claim.Spec.VolumeName}); found {
			related = append(related, volume)
		}
	}
	return namesOf(related)
}

func namesOf(volumes []*corev1.PersistentVolume) (names []Name) {
	for _, volume := range volumes {
		if name := NameOf(volume); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
