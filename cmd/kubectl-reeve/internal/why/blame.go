package why

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// The controllers that only this package names.
const (
	approverController         = "certificatesigningrequest-approving-controller"
	attributesClassProtection  = "volumeattributesclass-protection-controller"
	autoscalerController       = "horizontal-pod-autoscaler-controller"
	bootstrapSigner            = "bootstrap-signer-controller"
	daemonSetController        = "daemonset-controller"
	ephemeralController        = "ephemeral-volume-controller"
	garbageCollector           = "garbage-collector-controller"
	jobController              = "job-controller"
	migrator                   = "storage-version-migrator-controller"
	mirroringController        = "endpointslice-mirroring-controller"
	podGroupProtection         = "podgroup-protection-controller"
	policyStatusController     = "validatingadmissionpolicy-status-controller"
	quotaController            = "resourcequota-controller"
	replicationController      = "replicationcontroller-controller"
	roleAggregation            = "clusterrole-aggregation-controller"
	serviceAccountController   = "serviceaccount-controller"
	serviceCIDRController      = "service-cidr-controller"
	signerController           = "certificatesigningrequest-signing-controller"
	statefulSetController      = "statefulset-controller"
	tokenController            = "serviceaccount-token-controller"
	ttlAfterFinishedController = "ttl-after-finished-controller"
	volumeProtection           = "persistentvolume-protection-controller"
)

const reasonAbsent = "ControllerAbsent"

func (q *inquiry) survey() (managers.Survey, error) {
	return remember(q, memoKey{what: "survey"}, func() (managers.Survey, error) { return managers.Take(q.ctx, q.Cluster) })
}

// setting returns one of a controller's flags. A user who may not read the Lease is answered by the defaults.
func (q *inquiry) setting(flag string) string {
	survey, _ := q.survey()
	value, _ := survey.Setting(flag)
	return value
}

// A manager does not start with a value that these two cannot parse.

func (q *inquiry) switchedOn(flag string) bool {
	on, _ := strconv.ParseBool(q.setting(flag))
	return on
}

func (q *inquiry) duration(flag string) time.Duration {
	d, _ := time.ParseDuration(q.setting(flag))
	return d
}

// blame ends a chain at a controller that has work to do and has not done it.
func (q *inquiry) blame(controller string) Cause {
	return q.once(memoKey{what: controller}, Cause{}, func() Cause {
		survey, err := q.survey()
		if err != nil {
			return because(
				"ControllerUnknown",
				"that is up to %s, and who runs it cannot be seen: %s",
				controller,
				kube.Describe(err),
			).
				titled("%s has work left to do", controller)
		}
		row := controllers.Named(controller)
		words, attended := survey.Runner(row)
		if !attended {
			absent := because(reasonAbsent, "%s", words).try("kubectl reeve doctor")
			if lease := survey.UnheldLease(row); lease != "" { // one finding for all its controllers
				return absent.titled("no manager holds Lease %s, so its controllers do not run", lease)
			}
			return absent.shared()
		}
		return because(
			"ControllerBehind",
			"%s; if this lasts, read its log",
			words,
		).titled("%s has work left to do (%s)", controller, words)
	})
}

// lastWarning returns the newest Warning event about an object that has one of the reasons, or nil.
func (q *inquiry) lastWarning(obj metav1.Object, reasons ...string) (*corev1.Event, error) {
	return q.lastWarningWhere(obj, func(e *corev1.Event) bool { return slices.Contains(reasons, e.Reason) })
}

func (q *inquiry) lastWarningWhere(obj metav1.Object, wanted func(*corev1.Event) bool) (*corev1.Event, error) {
	events := warnings
	if _, isNode := obj.(*corev1.Node); isNode { // the lack of a pod CIDR is reported as Normal
		events = nodeEvents
	}
	byName, err := filed(q, events, "object", cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault),
		func(e *corev1.Event) []string { return []string{e.InvolvedObject.Name} })
	var newest *corev1.Event
	for _, e := range byName[obj.GetName()] {
		// The kubelet gives a Node's name for its UID, and some recorders give none.
		uid := e.InvolvedObject.UID
		same := uid == obj.GetUID() ||
			(uid == "" || string(uid) == obj.GetName()) && !lastSeen(e).Before(obj.GetCreationTimestamp().Time)
		if same && wanted(e) && (newest == nil || byLastSeen(newest, e) < 0) {
			newest = e
		}
	}
	return newest, err
}

// lastSeen reads the fields of both events APIs.
func lastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}

// byLastSeen orders the events of one second as they were written.
func byLastSeen(a, b *corev1.Event) int {
	written, _ := resourceversion.CompareResourceVersion(
		a.ResourceVersion,
		b.ResourceVersion,
	) // 0 if they cannot be compared
	return cmp.Or(lastSeen(a).Compare(lastSeen(b)), written)
}

// complaint says why a controller has not done its work on an object: by its newest warning, or else by who runs it.
func (q *inquiry) complaint(obj metav1.Object, controller string, reasons ...string) Cause {
	event, err := q.lastWarning(obj, reasons...)
	switch runner := q.blame(controller); {
	case err != nil:
		return runner.from(unseen("its events", err))
	case event == nil || runner.Reason == reasonAbsent: // a warning outlives the controller that gave it
		return runner
	}
	said := because(
		"ControllerFailed",
		"%s said %s ago: %s",
		controller,
		text.Span(lastSeen(event), q.now()),
		event.Message,
	)
	return q.refusal(said.titled("%s: %s", controller, event.Message), obj, event.Message)
}
