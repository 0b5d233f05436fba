package builtin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/differential"
)

// snapshot is one side's namespace.
type snapshot struct {
	statefulSets *appsv1.StatefulSetList
	daemonSets   *appsv1.DaemonSetList
	revisions    *appsv1.ControllerRevisionList
	jobs         *batchv1.JobList
	cronJobs     *batchv1.CronJobList
	claims       *corev1.PersistentVolumeClaimList
	pods         *corev1.PodList
	nodes        *corev1.NodeList
}

// observeWorkloads returns all that the controllers have written, as sorted YAML documents.
func observeWorkloads(ctx context.Context, side differential.Side) ([]string, error) {
	var w snapshot
	var errs [8]error
	apps, batch, core, all := side.Client.AppsV1(), side.Client.BatchV1(), side.Client.CoreV1(), metav1.ListOptions{}
	w.statefulSets, errs[0] = apps.StatefulSets(side.Namespace).List(ctx, all)
	w.daemonSets, errs[1] = apps.DaemonSets(side.Namespace).List(ctx, all)
	w.revisions, errs[2] = apps.ControllerRevisions(side.Namespace).List(ctx, all)
	w.jobs, errs[3] = batch.Jobs(side.Namespace).List(ctx, all)
	w.cronJobs, errs[4] = batch.CronJobs(side.Namespace).List(ctx, all)
	w.claims, errs[5] = core.PersistentVolumeClaims(side.Namespace).List(ctx, all)
	w.pods, errs[6] = core.Pods(side.Namespace).List(ctx, all)
	w.nodes, errs[7] = core.Nodes().List(ctx, all)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return w.documents(), w.unsettled()
}

// unsettled keeps the next round from racing with the answer to this one.
func (w snapshot) unsettled() error {
	var busy []string
	note := func(name string, isBusy bool) {
		if isBusy {
			busy = append(busy, name)
		}
	}
	running := map[string][]corev1.Pod{}
	for _, pod := range w.pods.Items {
		owner := metav1.GetControllerOf(&pod)
		if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
			running[owner.Name] = append(running[owner.Name], pod)
		} else {
			note(pod.Name, owner.Kind != "Job" || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodPending)
		}
	}
	for _, set := range w.statefulSets.Items {
		note(set.Name, statefulSetIsBusy(set, running[set.Name]))
	}
	for _, set := range w.daemonSets.Items {
		affinity, status := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: set.Spec.Template.Spec}), set.Status
		want := len(slices.DeleteFunc(slices.Clone(w.nodes.Items), func(node corev1.Node) bool { fits, _ := affinity.Match(&node); return !fits }))
		note(set.Name, status.ObservedGeneration != set.Generation || len(running[set.Name]) != want || int(status.NumberReady) != want ||
			set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType && int(status.UpdatedNumberScheduled) != want)
	}
	for _, job := range w.jobs.Items {
		note(job.Name, jobIsBusy(job, len(running[job.Name]), w.pods.Items))
	}
	for _, cronJob := range w.cronJobs.Items {
		note(cronJob.Name, cronJob.Status.LastScheduleTime != nil && cronJob.Status.LastScheduleTime.Year() == 2020)
	}
	if len(busy) > 0 {
		return fmt.Errorf("%v have yet to settle", busy)
	}
	return nil
}

func statefulSetIsBusy(set appsv1.StatefulSet, running []corev1.Pod) bool {
	start, replicas := ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start, *set.Spec.Replicas
	busy := set.Status.ObservedGeneration != set.Generation || set.Status.ReadyReplicas != replicas || len(running) != int(replicas)
	for i := range replicas {
		rolling := set.Spec.UpdateStrategy.RollingUpdate
		busy = busy || !slices.ContainsFunc(running, func(pod corev1.Pod) bool {
			return pod.Name == fmt.Sprint(set.Name, "-", start+i) &&
				(rolling == nil || i < *rolling.Partition || pod.Labels[appsv1.StatefulSetRevisionLabel] == set.Status.UpdateRevision)
		})
	}
	return busy
}

func jobIsBusy(job batchv1.Job, running int, pods []corev1.Pod) bool {
	has := func(kinds ...batchv1.JobConditionType) bool {
		return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Status == corev1.ConditionTrue && slices.Contains(kinds, c.Type)
		})
	}
	if has(batchv1.JobComplete, batchv1.JobFailed) {
		return false
	}
	uncounted := func(pod corev1.Pod) bool {
		return metav1.IsControlledBy(&pod, &job) && pod.Status.Phase != corev1.PodRunning && len(pod.Finalizers) > 0
	}
	suspended := *job.Spec.Suspend
	return has(batchv1.JobSuspended) != suspended || (running == 0) != suspended || slices.ContainsFunc(pods, uncounted) ||
		int(job.Status.Active) != running || int(ptr.Deref(job.Status.Ready, -1)) != running
}

var varying = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?m:(Time|resourceVersion): .*$)`)

func (w snapshot) documents() (documents []string) {
	// A DaemonSet's hash equals stock's only in the release of Reeve's types, so the revision's number stands for it.
	var hashes []string
	for _, revision := range w.revisions.Items {
		if hash := revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]; hash != "" {
			hashes = append(hashes, `"`+hash+`"`, fmt.Sprint("number-", revision.Revision), hash, fmt.Sprint("number-", revision.Revision))
		}
	}
	add := func(name string, meta metav1.ObjectMeta, rest ...any) {
		delete(meta.Labels, corev1.LabelTopologyZone) // admission copies it from Nodes, which other tests label
		text, _ := yaml.Marshal([]any{name, meta.Labels, meta.Annotations, meta.Finalizers, meta.OwnerReferences, rest})
		documents = append(documents, strings.NewReplacer(hashes...).Replace(varying.ReplaceAllString(string(text), "$2")))
	}
	for _, set := range w.statefulSets.Items {
		add(set.Name, set.ObjectMeta, set.Status)
	}
	for _, set := range w.daemonSets.Items {
		add(set.Name, set.ObjectMeta, set.Status)
	}
	for _, revision := range w.revisions.Items {
		add(revision.Name, revision.ObjectMeta, revision.Revision, string(revision.Data.Raw))
	}
	for _, claim := range w.claims.Items {
		add(claim.Name, claim.ObjectMeta, claim.Spec)
	}
	for _, job := range w.jobs.Items {
		for i, condition := range job.Status.Conditions {
			if condition.Type != batchv1.JobSuspended {
				job.Status.Conditions[i].Message = ""
			}
		}
		add(job.Name, job.ObjectMeta, job.Spec, job.Status)
	}
	for _, cronJob := range w.cronJobs.Items {
		add(cronJob.Name, cronJob.ObjectMeta, cronJob.Status, fmt.Sprint(cronJob.Status.LastScheduleTime))
	}
	for _, pod := range w.pods.Items {
		place := placeOf(pod)
		pod.Spec.NodeName = ""
		add(pod.GenerateName+place, pod.ObjectMeta, pod.Spec, pod.Status.Phase)
	}
	slices.Sort(documents)
	return documents
}
