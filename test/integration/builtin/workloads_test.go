package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

var workloadControllers = []string{
	"statefulset-controller", "daemonset-controller", "job-controller", "cronjob-controller", "ttl-after-finished-controller",
}

func TestWorkloadsAgreeWithStock(t *testing.T) {
	controllers := strings.Join(workloadControllers, ",")
	stock := harness.StartCluster(t)
	harness.Try(stock.StartStock("--controllers="+controllers, "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000")).Must(t)
	harness.Must(t, stock.SimulateNodesThatPull(t.Context(), pulls, nodeNames...))
	start(t, env.URL(), controllers)

	shadow := env.StartShadow(t, stock, workloadControllers)
	t.Cleanup(func() { shadow.WantAgreement(t) })
	differential.Scenario[[]string]{History: newWorkloadsHistory, Observe: observeWorkloads, Histories: 2}.Run(t, env.Cluster, stock)
	t.Run("finished Jobs", func(t *testing.T) {
		t.Parallel()
		differential.Scenario[[]string]{History: newFinishedJobsHistory, Observe: observeFinishedJobs, Histories: 1}.Run(t, env.Cluster, stock)
	})
}

func TestWorkloads(t *testing.T) {
	early := env.NewSpace(t)
	early.Create("CronJob/late", "spec: {schedule: '@yearly', startingDeadlineSeconds: 0, jobTemplate: {"+jobOf("")+"}}")
	early.Patch("CronJob/late", "status: {lastScheduleTime: '2020-01-01T00:00:00Z'}", "status")
	daemon := start(t, env.URL(), strings.Join(workloadControllers, ","))
	daemon.MayBeRefused = true
	early.AwaitEvent("CronJob/late", "Warning", "MissSchedule", "startingDeadlineSeconds")
	env.InSpaces(t, map[string]func(harness.Space){
		"a name that another pod has":             func(s harness.Space) { aNameThatAnotherPodHas(s, daemon) },
		"a refused change of a claim":             aRefusedChangeOfAClaim,
		"a finalizer that must stay":              aFinalizerThatMustStay,
		"a pod that leaves its Job":               aPodThatLeavesItsJob,
		"a fix replaces a pod that never started": aFixReplacesAPodThatNeverStarted,
		"a pod waits for a claim that is going":   aPodWaitsForAClaimThatIsGoing,
		"a pod that keeps failing":                aMemberThatKeepsFailing,
		"a revision from an older release":        aRevisionFromAnOlderRelease,
		"a duplicate revision":                    aDuplicateRevision,
		"a refused pod":                           aRefusedJobPod,
		"the pods of a deleted Job":               thePodsOfADeletedJob,
		"a deadline, and then a TTL":              aDeadlineAndThenATTL,
		"a slot comes":                            aSlotComes,
		"a schedule that never comes":             aScheduleThatNeverComes,
	})
}

const readyAndUpdated = "{.status.observedGeneration}: {.status.readyReplicas}/{.status.updatedReplicas}"

func jobOf(fields string) string {
	return "spec: {" + fields + " template: {metadata: {labels: {app: work}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}"
}

func awaitAll(s harness.Space, kind, template, want string) {
	s.T.Helper()
	harness.Eventually(s.T, func(ctx context.Context) error {
		have, err := s.ReadAll(ctx, kind, template)
		if err == nil && strings.Join(have, " ") != want {
			err = fmt.Errorf("%s %s: want %q, have %q", kind, template, want, have)
		}
		return err
	})
}

func aFixReplacesAPodThatNeverStarted(s harness.Space) {
	s.Create("StatefulSet/db", workload("db", brokenImage, 2))
	s.Await("Pod/db-0", "{.status.phase}", "Pending")
	s.Patch("StatefulSet/db", imagePatch("one"))
	s.Await("StatefulSet/db", readyAndUpdated, "2: 2/2")

	s.T.Log("One that has run is left to its operator.")
	uid := s.Read("Pod/db-1", "{.metadata.uid}")
	s.Patch("Pod/db-1", "status: {conditions: [{type: Ready, status: 'False'}]}", "status")
	s.Await("StatefulSet/db", readyAndUpdated, "2: 1/2")
	s.Patch("StatefulSet/db", imagePatch("two"))
	s.AwaitEvent("StatefulSet/db", "Warning", "RolloutBlocked", "db-1")
	s.Want("Pod/db-1", "{.metadata.uid}", uid)
}

func aMemberThatKeepsFailing(s harness.Space) {
	s.Create("StatefulSet/db", workload("db", "one", 0))
	s.Patch("StatefulSet/db", "spec: {replicas: 1, template: {spec: {schedulerName: none}}}")
	began := time.Now()
	for range 13 {
		s.Await("Pod/db-0", "{.status.phase}", "Pending")
		s.Patch("Pod/db-0", "status: {phase: Failed}", "status")
	}
	if waited := time.Since(began); waited < (1+2+4)*time.Second {
		s.T.Errorf("The thirteenth pod came after %s", waited)
	}
	s.AwaitEvent("StatefulSet/db", "Warning", "PodsLost", "db-0")
	s.Patch("StatefulSet/db", "spec: {template: {spec: {schedulerName: null}}}")
	s.Await("StatefulSet/db", readyAndUpdated, "3: 1/1")
}

func aPodWaitsForAClaimThatIsGoing(s harness.Space) {
	s.Create("PersistentVolumeClaim/data-db-0",
		"{metadata: {finalizers: [example.com/hold]}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}")
	s.Delete("PersistentVolumeClaim/data-db-0")
	s.Create("StatefulSet/db", workload("db", "one", 2, "podManagementPolicy: Parallel", claimTemplates))
	s.AwaitEvent("StatefulSet/db", "Warning", "FailedCreate", "data-db-0: it is being deleted")
	awaitAll(s, "Pod", "{.metadata.name}", "db-1")
	s.Patch("PersistentVolumeClaim/data-db-0", "metadata: {finalizers: null}")
	s.Await("StatefulSet/db", readyAndUpdated, "1: 2/2")
	s.Want("PersistentVolumeClaim/data-db-0", "{.spec.resources.requests.storage}", "1Gi")
}

func aNameThatAnotherPodHas(s harness.Space, daemon *harness.Daemon) {
	s.Create("Pod/db-0", "spec: {containers: [{name: app, image: app}]}")
	s.Create("StatefulSet/db", workload("db", "one", 3, "podManagementPolicy: Parallel"))
	s.Await("StatefulSet/db", readyAndUpdated, "1: 2/2")
	s.AwaitEvent("StatefulSet/db", "Warning", "FailedCreate", "already exists")

	s.T.Log("No pod is given up while one cannot be made.")
	s.Patch("StatefulSet/db", "spec: {replicas: 2}")
	s.Await("StatefulSet/db", readyAndUpdated, "2: 2/2")
	s.Want("Pod/db-2", "{.metadata.name}{.metadata.deletionTimestamp}", "db-2")
	harness.Must(s.T, daemon.CheckState(s.T.Context(), "statefulset-controller", "running", ""))
}

func aRefusedChangeOfAClaim(s harness.Space) {
	s.Create("StatefulSet/db", workload("db", "one", 2, claimTemplates))
	s.Await("StatefulSet/db", readyAndUpdated, "1: 2/2")
	s.Refuse("persistentvolumeclaims", "frozen", s.DryRun("label pvc/data-db-0 a=b"))
	s.Patch("StatefulSet/db", "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}")
	s.AwaitEvent("StatefulSet/db", "Warning", "FailedUpdate", "frozen")
	uid := s.Read("Pod/db-0", "{.metadata.uid}")
	s.Delete("Pod/db-0")
	harness.Eventually(s.T, func(context.Context) error {
		if now := s.Read("Pod/db-0", "{.metadata.uid}"); now == uid || now == harness.Absent {
			return errors.New("the pod has not been made again")
		}
		return nil
	})
}

func aFinalizerThatMustStay(s harness.Space) {
	s.Create("Job/work", jobOf(""))
	s.Await("Job/work", "{.status.ready}", "1")
	remove := s.Refuse("pods", "frozen", s.DryRun("label pods --all a=b"))
	s.Patch("Job/work", "spec: {activeDeadlineSeconds: 1}")
	s.AwaitEvent("Job/work", "Warning", "FailedUpdate", "frozen")
	s.Await("Job/work", "[{.status.active}]", "[]")
	remove()
	s.Await("Job/work", condition("Failed", "reason")+" {.status.failed}", "DeadlineExceeded 1")
}

func aPodThatLeavesItsJob(s harness.Space) {
	s.Create("Job/work", jobOf(""))
	s.Await("Job/work", "{.status.ready}", "1")
	pod, mark := "Pod/"+activePods(s, "app=work")[0].Name, s.Mark(s.T)
	s.Patch(pod, "metadata: {labels: {batch.kubernetes.io/controller-uid: null}}")
	s.Await(pod, "{.metadata.ownerReferences}{.metadata.finalizers}", "")
	if patches := count(s.Writes(mark), "patch pods"); patches > 1 {
		s.T.Errorf("It took %d patches, between which another owner could adopt the pod", patches)
	}
}

func aRevisionFromAnOlderRelease(s harness.Space) {
	s.Create("ControllerRevision/db-old", `{metadata: {labels: {app: db}}, revision: 1, data: {spec: {template: {$patch: replace,
    metadata: {creationTimestamp: null, labels: {app: db}},
    spec: {containers: [{name: app, image: one, imagePullPolicy: Always, resources: {}}]}}}}}`)
	s.Create("StatefulSet/db", workload("db", "one", 1))
	s.Await("StatefulSet/db", readyAndUpdated+" {.status.updateRevision}", "1: 1/1 db-old")
	awaitAll(s, "ControllerRevision", "{.metadata.ownerReferences[*].name}", "db")
}

func aDuplicateRevision(s harness.Space) {
	const hash = "{.metadata.labels.controller-revision-hash}"
	s.Create("DaemonSet/agent", "spec: {selector: {matchLabels: {app: agent}}, template: "+richTemplate("agent", onSimulatedNodes)+"}")
	s.Await("DaemonSet/agent", "{.status.numberReady}", "2")
	uids := strings.Join(harness.Try(s.ReadAll(s.T.Context(), "Pod", "{.metadata.uid}")).Must(s.T), " ")
	data := harness.Try(s.ReadAll(s.T.Context(), "ControllerRevision", "{.data}")).Must(s.T)[0]
	s.Create("ControllerRevision/twin", "{metadata: {labels: {app: agent, controller-revision-hash: twin}}, revision: 2, data: "+data+"}")
	awaitAll(s, "ControllerRevision", hash, "twin")
	awaitAll(s, "Pod", hash, "twin twin")
	awaitAll(s, "Pod", "{.metadata.uid}", uids)
}

func aRefusedJobPod(s harness.Space) {
	s.Patch("Namespace/"+s.Name, "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
	harness.Eventually(s.T, func(context.Context) error {
		if _, err := s.Kubectl(s.T.Context(), "", "-n", s.Name, "run", "probe", "--image=app", "--dry-run=server"); err == nil {
			return fmt.Errorf("namespace %s admits pods still", s.Name)
		}
		return nil
	})
	s.Create("Job/work", jobOf(""))
	s.AwaitEvent("Job/work", "Warning", "FailedCreate", "violates PodSecurity")
	s.Patch("Namespace/"+s.Name, "metadata: {labels: {pod-security.kubernetes.io/enforce: null}}")
	s.Await("Job/work", "{.status.ready}", "1")
}

func thePodsOfADeletedJob(s harness.Space) {
	s.Create("Job/work", jobOf("parallelism: 2,"))
	s.Await("Job/work", "{.status.ready}", "2")
	s.Run("", "delete", "job/work", "--cascade=background")
	awaitAll(s, "Pod", "[{.metadata.finalizers}]", "[] []")
}

func aDeadlineAndThenATTL(s harness.Space) {
	s.Create("Job/work", jobOf("activeDeadlineSeconds: 2, ttlSecondsAfterFinished: 1,"))
	s.Await("Job/work", condition("Failed", "reason")+" {.status.failed} {.metadata.finalizers[*]}", "DeadlineExceeded 1 foregroundDeletion")
	s.AwaitEvent("Job/work", "Warning", "DeadlineExceeded", "")
	awaitAll(s, "Pod", "{.metadata.name}", "")
}

func aSlotComes(s harness.Space) {
	s.Create("CronJob/often", "spec: {schedule: '@every 2s', concurrencyPolicy: Forbid, jobTemplate: {"+jobOf("")+"}}")
	s.AwaitEvent("CronJob/often", "Normal", "JobAlreadyActive", "often-")
	awaitAll(s, "Job", "{.status.ready}", "1")
	s.Patch("CronJob/often", "spec: {suspend: true}")
}

func aScheduleThatNeverComes(s harness.Space) {
	s.Create("CronJob/never", "spec: {schedule: '0 0 31 2 *', jobTemplate: {"+jobOf("")+"}}")
	s.AwaitEvent("CronJob/never", "Warning", "InvalidSchedule", "no slot")
}
