package benchmark

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	repairGroups, failures, heartbeats = 10, 20, 1000
	tolerance                          = time.Minute
	surveys                            = `reeve_node_repair_provider_calls_total{operation="Survey",result="success"}`
	repairSyncs                        = `reeve_controller_sync_duration_seconds_count{controller="node-repair-controller"}`
)

// repairRig is a cluster whose Nodes are in the simulated cloud's groups.
type repairRig struct {
	harness.Space
	cloud  *fakeaws.Cloud
	daemon *harness.Daemon
	nodes  []string
}

func BenchmarkNodeRepair(b *testing.B) {
	env := newRig(b).Env
	harness.InstallCRDs(b, env.Cluster, harness.Try(env.ReeveCRDs()).Must(b))
	r := &repairRig{Space: env.NewSpace(b), cloud: fakeaws.Start()}
	b.Cleanup(r.cloud.Close)
	for i := range repairGroups {
		r.cloud.AddGroup(fakeaws.Group{Name: fmt.Sprint("group-", i), Tags: map[string]string{"repair": "yes"}})
	}
	r.Create("NodeRepairPolicy/all", fmt.Sprintf(`spec: {allNodes: true, provider: {aws: {groupTags: {repair: "yes"}}}, healthyFor: 0s, startupGrace: 0s,
		unhealthyConditions: [{type: Ready, status: "False", for: %s}]}`, tolerance))

	r.growTo(b, 500)
	smallSurvey, smallInspection := r.cloudReads(b)
	r.daemon.Stop(b)
	r.growTo(b, 5000)
	survey, inspection := r.cloudReads(b)
	syncs := r.syncsForHeartbeats(b)
	delays := r.recordDelays(b)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(delays, 50).Seconds()*1000, "median-ms")
	b.ReportMetric(slices.Max(delays).Seconds()*1000, "worst-ms")
	b.ReportMetric(syncs, "syncs/1000-heartbeats")
	b.ReportMetric(survey, "reads/survey")
	b.ReportMetric(inspection, "most-reads/inspection")
	b.ReportMetric(survey/smallSurvey, "reads-5000/500")
	if slices.Max(delays) > time.Second || slices.Min(delays) < 0 || syncs > 0 || survey > smallSurvey || inspection > smallInspection {
		b.Errorf("A target is missed: delays %v, %v syncs, %v and %v reads against %v and %v", delays, syncs, survey, inspection, smallSurvey, smallInspection)
	}
}

func (r *repairRig) growTo(b *testing.B, size int) {
	b.Helper()
	var mu sync.Mutex
	var added []string
	for i := range repairGroups {
		name := fmt.Sprint("group-", i)
		r.cloud.EditGroup(name, func(group *fakeaws.Group) {
			group.Desired, group.Boot = size/repairGroups, func(id string) { mu.Lock(); added = append(added, id); mu.Unlock() }
		})
		r.cloud.EditGroup(name, func(group *fakeaws.Group) { group.Boot = func(id string) { _ = r.register(b.Context(), id) } })
	}
	inParallel(b, len(added), func(ctx context.Context, i int) error { return r.register(ctx, added[i]) })
	r.nodes = append(r.nodes, added...)
}

func (r *repairRig) register(ctx context.Context, id string) error {
	node := objects.MachineNode(id, "aws:///us-east-1a/"+id, "all")
	node.Status.Images = objects.NodeImages()
	_, err := r.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}

func (r *repairRig) metric(b *testing.B, name string) float64 {
	b.Helper()
	_, body, err := r.daemon.Get(b.Context(), "/metrics")
	harness.Must(b, err)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.*)$`).FindStringSubmatch(body)
	if match == nil {
		return 0
	}
	return harness.Try(strconv.ParseFloat(match[1], 64)).Must(b)
}

// take returns a healthy Node that no other step has used.
func (r *repairRig) take() string {
	node := r.nodes[0]
	r.nodes = r.nodes[1:]
	return node
}

// cloudReads starts a daemon, repairs one Node, and returns the requests of a survey and the most of one inspection.
func (r *repairRig) cloudReads(b *testing.B) (survey, inspection float64) {
	b.Helper()
	total := func() (sum float64) {
		for _, count := range r.cloud.Requests() {
			sum += float64(count)
		}
		return sum
	}
	before := total()
	r.daemon = r.StartWith(b, fakeaws.Variables(r.cloud.URL()), "--controllers=node-repair-controller")
	r.daemon.AwaitState(b, "node-repair-controller", "running", "")
	awaitIdle(b, r.daemon.Process)
	survey = (total() - before) / r.metric(b, surveys)

	node, counts := r.take(), r.cloud.Requests()
	harness.Must(b, objects.SetNodeCondition(b.Context(), r.Client, node, corev1.NodeReady, corev1.ConditionFalse, time.Now().Add(-time.Hour)))
	r.Await("Node/"+node, "{.kind}", harness.Absent)
	r.Await("NodeRepairPolicy/all", "{.status.repairing}", "0")
	inspections := r.metric(b, `reeve_node_repair_provider_calls_total{operation="Inspect",result="success"}`) + r.metric(b, surveys) - 1
	for action, count := range r.cloud.Requests() {
		// A kind of request that is sent for each member would count more than once.
		inspection += math.Ceil(float64(count-counts[action]) / inspections)
	}
	const writes = 3
	return survey, inspection - writes
}

// syncsForHeartbeats leaves out a round in which the minute's survey fell.
func (r *repairRig) syncsForHeartbeats(b *testing.B) float64 {
	b.Helper()
	long := time.Now().Add(-time.Hour)
	beat := func() {
		inParallel(b, heartbeats, func(ctx context.Context, i int) error {
			return objects.SetNodeCondition(ctx, r.Client, r.nodes[i], corev1.NodeReady, corev1.ConditionTrue, long)
		})
		awaitIdle(b, r.daemon.Process)
	}
	beat() // this one changes the transition time
	awaitStill(func() int { return int(r.metric(b, repairSyncs)) })
	for {
		surveyed, synced := r.metric(b, surveys), r.metric(b, repairSyncs)
		if beat(); r.metric(b, surveys) == surveyed {
			if synced == 0 {
				b.Fatal("The count of syncs is missing")
			}
			return r.metric(b, repairSyncs) - synced
		}
	}
}

// recordDelays has one Node come due each second, while the earlier ones are repaired, and times each record from its deadline.
func (r *repairRig) recordDelays(b *testing.B) []time.Duration {
	b.Helper()
	r.Patch("NodeRepairPolicy/all", "spec: {maxPerHour: 100}")
	records := harness.Try(r.Resource("NodeRepair").Watch(b.Context(), metav1.ListOptions{ResourceVersion: "0"})).Must(b)
	defer records.Stop()
	deadlines, first := map[string]time.Time{}, time.Now().Truncate(time.Second).Add(3*time.Second)
	for i := range failures {
		node, deadline := r.take(), first.Add(time.Duration(i)*time.Second)
		deadlines[node] = deadline
		harness.Must(b, objects.SetNodeCondition(b.Context(), r.Client, node, corev1.NodeReady, corev1.ConditionFalse, deadline.Add(-tolerance)))
	}
	var delays []time.Duration
	for event := range records.ResultChan() {
		record, isRecord := event.Object.(*unstructured.Unstructured)
		if !isRecord {
			break
		}
		node, _, _ := unstructured.NestedString(record.Object, "spec", "nodeName")
		if deadline, ours := deadlines[node]; ours && event.Type == watch.Added {
			if delays = append(delays, time.Since(deadline)); len(delays) == failures {
				return delays
			}
		}
	}
	b.Fatalf("The watch ended after %d records", len(delays))
	return nil
}
