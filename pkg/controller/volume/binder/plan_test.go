package binder

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

// parse decodes YAML documents, each on top of the last.
func parse[T any](documents ...string) *T {
	obj := new(T)
	for _, document := range documents {
		if err := yaml.UnmarshalStrict([]byte(document), obj); err != nil {
			panic(err)
		}
	}
	return obj
}

func testClaim(edits ...string) *corev1.PersistentVolumeClaim {
	const base = `{metadata: {namespace: ns, name: data, uid: c1}, status: {phase: Pending},
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}`
	return parse[corev1.PersistentVolumeClaim](append([]string{base}, edits...)...)
}

func testVolume(edits ...string) *corev1.PersistentVolume {
	const base = `{metadata: {name: pv}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}}, status: {phase: Available}}`
	return parse[corev1.PersistentVolume](append([]string{base}, edits...)...)
}

const (
	wasBound    = "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}"
	terminating = "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}"
	forClaim    = "spec: {claimRef: {namespace: ns, name: data, uid: c1}}"
	forName     = "spec: {claimRef: {namespace: ns, name: data}}"
	forEarlier  = "spec: {claimRef: {namespace: ns, name: data, uid: c0}}"
	deletes     = "spec: {persistentVolumeReclaimPolicy: Delete}"
)

func provisionedBy(name string) string {
	return "metadata: {annotations: {pv.kubernetes.io/provisioned-by: " + name + "}}"
}

func (p claimPlan) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(p.phase, " ", p.class, " ", p.provisioner, " ", p.notice.Reason)), " ")
}

func TestAClaimThatNamesItsVolume(t *testing.T) {
	for name, test := range map[string]struct {
		claim  *corev1.PersistentVolumeClaim
		volume *corev1.PersistentVolume
		want   string
	}{
		"absent":                        {testClaim(), nil, "Pending"},
		"free":                          {testClaim(), testVolume(), "Bound"},
		"free, whatever its phase":      {testClaim("spec: {selector: {matchLabels: {a: b}}}"), testVolume("status: {phase: Pending}"), "Bound"},
		"too small":                     {testClaim(), testVolume("spec: {capacity: {storage: 1Gi}}"), "Pending VolumeMismatch"},
		"another class":                 {testClaim(), testVolume("spec: {storageClassName: x}"), "Pending VolumeMismatch"},
		"another volume mode":           {testClaim(), testVolume("spec: {volumeMode: Block}"), "Pending VolumeMismatch"},
		"another attributes class":      {testClaim(), testVolume("spec: {volumeAttributesClassName: x}"), "Pending VolumeMismatch"},
		"another access mode":           {testClaim(), testVolume("spec: {accessModes: [ReadOnlyMany]}"), "Pending VolumeMismatch"},
		"being deleted":                 {testClaim(), testVolume(terminating), "Pending VolumeMismatch"},
		"reserved, and not checked":     {testClaim(), testVolume(forName, "spec: {capacity: {storage: 1Gi}}"), "Bound"},
		"an earlier claim's":            {testClaim(), testVolume(forEarlier), "Pending FailedBinding"},
		"free, for a terminating claim": {testClaim(terminating), testVolume(), ""},
		"bound to a terminating claim":  {testClaim(terminating, wasBound), testVolume(forClaim), "Bound"},
		"was bound, and is gone":        {testClaim(wasBound), nil, "Lost ClaimLost"},
		"was bound, and is another's":   {testClaim(wasBound), testVolume(forEarlier), "Lost ClaimMisbound"},
		"was bound, and has no UID":     {testClaim(wasBound), testVolume(forName), "Lost ClaimMisbound"},
		"was bound, and is free":        {testClaim(wasBound), testVolume("spec: {capacity: {storage: 1Gi}}"), "Bound"},
	} {
		if have := planNamed(test.claim, test.volume).String(); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}

func TestAClaimThatNothingFits(t *testing.T) {
	const fast, selected = "spec: {storageClassName: fast}", "metadata: {annotations: {volume.kubernetes.io/selected-node: a}}"
	class := func(provisioner string) *storagev1.StorageClass {
		return &storagev1.StorageClass{Provisioner: provisioner}
	}
	late := parse[storagev1.StorageClass]("{provisioner: csi.example, volumeBindingMode: WaitForFirstConsumer}")
	for name, test := range map[string]struct {
		unmatched
		want string
	}{
		"no class":             {unmatched{claim: testClaim()}, "Pending FailedBinding"},
		"a default":            {unmatched{claim: testClaim(), defaultClass: "fast"}, "Pending fast"},
		"explicitly none":      {unmatched{claim: testClaim("spec: {storageClassName: ''}"), defaultClass: "fast"}, "Pending FailedBinding"},
		"a missing class":      {unmatched{claim: testClaim(fast), provision: true}, "Pending ProvisioningFailed"},
		"external":             {unmatched{claim: testClaim(fast), class: class("csi.example"), provision: true}, "Pending csi.example ExternalProvisioning"},
		"provisioning is off":  {unmatched{claim: testClaim(fast), class: class("csi.example")}, "Pending"},
		"migrated":             {unmatched{claim: testClaim(fast), class: class("kubernetes.io/aws-ebs"), provision: true}, "Pending ebs.csi.aws.com ExternalProvisioning"},
		"no provisioner":       {unmatched{claim: testClaim(fast), class: class("kubernetes.io/no-provisioner"), provision: true}, "Pending ProvisioningFailed"},
		"host path":            {unmatched{claim: testClaim(fast), class: class(HostPathProvisioner), provision: true}, "Pending ProvisioningFailed"},
		"no consumer":          {unmatched{claim: testClaim(fast), class: late, provision: true}, "Pending WaitForFirstConsumer"},
		"an unscheduled one":   {unmatched{claim: testClaim(fast), class: late, unscheduled: []string{"a"}}, "Pending WaitForPodScheduled"},
		"the scheduler's Node": {unmatched{claim: testClaim(fast, selected), class: late, provision: true}, "Pending csi.example ExternalProvisioning"},
	} {
		if have := planUnmatched(test.unmatched).String(); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}

func TestTheStatusTakesTheCapacityOnlyWithThePhase(t *testing.T) {
	const grown, bound = "spec: {capacity: {storage: 5Gi}, volumeAttributesClassName: gold}", "status: {phase: Bound, capacity: {storage: 2Gi}}"
	for name, test := range map[string]struct {
		claim  *corev1.PersistentVolumeClaim
		volume *corev1.PersistentVolume
		want   string
	}{
		"a new bind":         {testClaim(), testVolume(grown), "capacity: {storage: 5Gi}, currentVolumeAttributesClassName: gold"},
		"a resize under way": {testClaim(bound), testVolume(grown), "capacity: {storage: 2Gi}"},
		"a restored resize": {
			testClaim("status: {phase: Lost}"), testVolume(grown, "metadata: {annotations: {volume.alpha.kubernetes.io/pre-resize-capacity: 3Gi}}"),
			"capacity: {storage: 3Gi}",
		},
	} {
		want := parse[corev1.PersistentVolumeClaimStatus]("{phase: Bound, accessModes: [ReadWriteOnce], " + test.want + "}")
		if diff := cmp.Diff(*want, claimStatus(test.claim, corev1.ClaimBound, test.volume)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if have := claimStatus(testClaim(bound), corev1.ClaimLost, nil); have.Capacity != nil {
		t.Errorf("A lost claim has %v", have)
	}
}

func TestAVolumeAndItsClaim(t *testing.T) {
	const elsewhere = "spec: {volumeName: other}"
	for name, test := range map[string]struct {
		volume *corev1.PersistentVolume
		claim  *corev1.PersistentVolumeClaim
		want   volumeStep
	}{
		"free":                  {testVolume(), nil, makeAvailable},
		"reserved by name":      {testVolume(forName), nil, makeAvailable},
		"the claim is gone":     {testVolume(forClaim), nil, release},
		"the claim is replaced": {testVolume(forEarlier), testClaim(), release},
		"half bound":            {testVolume(forClaim), testClaim(), leaveToClaim},
		"a terminating claim":   {testVolume(forClaim), testClaim("spec: {volumeName: pv}", terminating), leaveToClaim},
		"static, and passed by": {testVolume(forClaim, deletes), testClaim(elsewhere), unbind},
		"made in vain":          {testVolume(forClaim, deletes, provisionedBy("x")), testClaim(elsewhere), release},
		"made, and retained":    {testVolume(forClaim, provisionedBy("x")), testClaim(elsewhere), unbind},
	} {
		if have := planVolume(test.volume, test.claim); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
	if ref := unbound(testVolume(forClaim)).Spec.ClaimRef; ref == nil || ref.UID != "" {
		t.Errorf("A user's claimRef has become %v", ref)
	}
	if volume := unbound(testVolume(forClaim, "metadata: {annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}}")); volume.Spec.ClaimRef != nil || len(volume.Annotations) > 0 {
		t.Errorf("The binder's claimRef has left %v", volume)
	}
}

func TestWhoDeletesAVolume(t *testing.T) {
	const both = "metadata: {finalizers: [kubernetes.io/pv-controller, external-provisioner.volume.kubernetes.io/finalizer, other]}"
	for name, test := range map[string]struct {
		volume              *corev1.PersistentVolume
		deleter, finalizers string
	}{
		"static CSI":   {testVolume(deletes, "spec: {csi: {driver: d, volumeHandle: h}}"), "d", ""},
		"static NFS":   {testVolume(deletes, "spec: {nfs: {server: s, path: /}}"), "", ""},
		"external":     {testVolume(deletes, both, provisionedBy("x")), "x", "kubernetes.io/pv-controller external-provisioner.volume.kubernetes.io/finalizer other"},
		"migrated":     {testVolume(deletes, both, provisionedBy("kubernetes.io/gce-pd")), "pd.csi.storage.gke.io", "external-provisioner.volume.kubernetes.io/finalizer other"},
		"in-tree":      {testVolume(deletes, provisionedBy(HostPathProvisioner)), "", "kubernetes.io/pv-controller"},
		"now retained": {testVolume(both, provisionedBy(HostPathProvisioner)), "", "other"},
	} {
		if deleter, finalizers := deleterOf(test.volume), strings.Join(finalizersOf(test.volume), " "); deleter != test.deleter || finalizers != test.finalizers {
			t.Errorf("%s: deleted by %q, with %q", name, deleter, finalizers)
		}
	}
}

func TestABindThatHasBegunGoesOn(t *testing.T) {
	small, begun := testVolume(forName, "metadata: {name: a}"), testVolume(forClaim, "spec: {capacity: {storage: 9Gi}, storageClassName: x}")
	if have := bestReserved([]*corev1.PersistentVolume{small, testVolume(forEarlier), begun}, testClaim()); have != begun {
		t.Errorf("It has chosen %v", have)
	}
	if have := bestReserved([]*corev1.PersistentVolume{testVolume(forEarlier), testVolume(forName, terminating)}, testClaim()); have != nil {
		t.Errorf("It has chosen %v", have)
	}
}

func TestTheDefaultClassIsTheNewest(t *testing.T) {
	class := func(name string, year int, isDefault bool) *storagev1.StorageClass {
		return parse[storagev1.StorageClass](fmt.Sprintf("metadata: {name: %s, creationTimestamp: '%d-01-01T00:00:00Z', "+
			"annotations: {storageclass.kubernetes.io/is-default-class: '%t'}}", name, year, isDefault))
	}
	if have := defaultClass([]*storagev1.StorageClass{class("a", 2020, true), class("c", 2021, true), class("b", 2021, true), class("d", 2022, false)}); have != "b" {
		t.Errorf("It is %q", have)
	}
}

func TestThePoolAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	shape := func() string {
		return fmt.Sprintf("spec: {storageClassName: %s, volumeMode: %s, accessModes: %s}", pick("a", "b"), pick("Block", "Filesystem"),
			pick("[ReadWriteOnce]", "[ReadWriteMany]", "[ReadWriteOnce, ReadWriteMany]"))
	}
	p, all, taken := newPool(), map[string]*corev1.PersistentVolume{}, 0
	for i := range 600 {
		volume := testVolume(shape(), fmt.Sprintf("{metadata: {name: v%d, labels: {l: %s}}, spec: {capacity: {storage: %s}}}",
			random.IntN(60), pick("p", "q"), pick("1Gi", "1024Mi", "2Gi", "3G")), pick("{}", "{}", "{}", terminating, forEarlier))
		all[volume.Name] = volume
		p.refresh(volume.Name, func() *corev1.PersistentVolume { return volume })
		if i%3 > 0 {
			continue
		}
		claim := testClaim(shape(), pick("{}", "spec: {selector: {matchLabels: {l: p}}}"), "spec: {resources: {requests: {storage: "+pick("1Gi", "2Gi")+"}}}")
		var want *corev1.PersistentVolume
		for _, v := range all {
			fits := free(v) && namedMismatch(v, claim) == "" && (claim.Spec.Selector == nil || v.Labels["l"] == "p")
			if fits && (want == nil || compareFit(v, want) < 0) {
				want = v
			}
		}
		p.leave(cache.MetaObjectToName(claim))
		if have := p.take(claim); have != want {
			t.Fatalf("Step %d: want %v, have %v", i, want, have)
		} else if have != nil {
			delete(all, have.Name)
			taken++
		}
	}
	if taken < 50 {
		t.Errorf("Only %d claims have found a volume", taken)
	}
}

func TestAVolumeWakesTheOldestClaimThatItFits(t *testing.T) {
	p := newPool()
	for name, year := range map[string]int{"young": 2022, "old": 2021, "large": 2020} {
		claim := testClaim(fmt.Sprintf("metadata: {name: %s, creationTimestamp: '%d-01-01T00:00:00Z'}", name, year))
		if name == "large" {
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Ti")
		}
		p.take(claim)
	}
	p.refresh("pv", func() *corev1.PersistentVolume { return testVolume() })
	var woken []string
	for claim, found := p.wake("pv"); found; claim, found = p.wake("pv") {
		woken = append(woken, claim.Name+" for "+p.leave(claim))
	}
	if !slices.Equal(woken, []string{"old for pv", "young for pv"}) {
		t.Errorf("It has woken %q", woken)
	}
}

func TestRecyclersShareNoTemplate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pod.yaml")
	if err := os.WriteFile(path, []byte("metadata: {namespace: ops}\r\nspec: {volumes: [{name: v, emptyDir: {}}]}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	template, err := LoadRecyclerTemplate(path)
	if err != nil {
		t.Fatal(err)
	}
	r := Recyclers{NFS: Recycler{Template: template, MinimumSeconds: 300, SecondsPerGi: 30}, HostPath: Recycler{MinimumSeconds: 60}}
	pods := []*corev1.Pod{
		r.podFor(testVolume("spec: {nfs: {server: s, path: /a}}")),
		r.podFor(testVolume("spec: {nfs: {server: s, path: /b}, capacity: {storage: 20Gi}}")),
	}
	for i, want := range []string{"ops/recycler-for-pv /a 300", "ops/recycler-for-pv /b 600"} {
		if have := fmt.Sprint(cache.MetaObjectToName(pods[i]), " ", pods[i].Spec.Volumes[0].NFS.Path, " ", *pods[i].Spec.ActiveDeadlineSeconds); have != want {
			t.Errorf("Want %q, have %q", want, have)
		}
	}
	if pod := r.podFor(testVolume("spec: {hostPath: {path: /c}}")); pod.Namespace != metav1.NamespaceDefault || r.podFor(testVolume()) != nil {
		t.Errorf("The default is %v", pod)
	}
}
