package job

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// newJob has started a minute ago, unless its status says otherwise.
func newJob(t *testing.T, spec, status string) *workloadcache.Job {
	t.Helper()
	job := &batchv1.Job{Status: batchv1.JobStatus{StartTime: new(metav1.NewTime(now.Add(-time.Minute)))}}
	if err := yaml.UnmarshalStrict([]byte("{spec: {"+spec+"}, status: {"+status+"}}"), job); err != nil {
		t.Fatal(err)
	}
	return workloadcache.CompactJob(job)
}

// newPods reads pods such as "a:Failed,index=1,exit=2". Each is tracked and has ended 30 seconds ago, unless it says otherwise.
func newPods(text string) (pods []*podcache.Pod) {
	for description := range strings.FieldsSeq(text) {
		name, rest, _ := strings.Cut(description, ":")
		phase, traits, _ := strings.Cut(rest, ",")
		pod := &podcache.Pod{Phase: corev1.PodPhase(phase), Outcome: &podcache.Outcome{Finished: now.Add(-30 * time.Second)}}
		pod.ObjectMeta = metav1.ObjectMeta{
			Name:        name,
			UID:         types.UID(name),
			Finalizers:  []string{batchv1.JobTrackingFinalizer},
			Annotations: map[string]string{},
		}
		for trait := range strings.SplitSeq(traits, ",") {
			key, value, _ := strings.Cut(trait, "=")
			n, _ := strconv.ParseInt(value, 10, 32)
			switch key {
			case "index":
				pod.Annotations[batchv1.JobCompletionIndexAnnotation] = value
			case "failures":
				pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = value
			case "exit":
				pod.Outcome.Exits = []podcache.Exit{{Container: "app", Code: int32(n)}}
			case "evicted":
				pod.Outcome.Conditions = []podcache.ConditionStatus{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
			case "ago":
				pod.Outcome.Finished = now.Add(-time.Duration(n) * time.Second)
			case "restarts":
				pod.TotalRestarts = int32(n)
			case "ready":
				pod.Ready = true
			case "deleted":
				pod.DeletionTimestamp = &metav1.Time{}
			case "untracked":
				pod.Finalizers = nil
			}
		}
		pods = append(pods, pod)
	}
	return pods
}

func describe(d desired) string {
	var parts []string
	add := func(name, value string) {
		if value != "" && value != "[]" && value != "0" && value != "0s" {
			parts = append(parts, name+value)
		}
	}
	names := func(pods []*podcache.Pod) string {
		var names []string
		for _, pod := range pods {
			names = append(names, pod.Name)
		}
		return fmt.Sprint(names)
	}
	add("surplus", names(d.surplus))
	var created []string
	for _, pod := range d.create {
		text := strings.NewReplacer("-1", "*", "/0/0", "").
			Replace(fmt.Sprintf("%d/%d/%d", pod.index, pod.failures.counted, pod.failures.ignored))
		created = append(created, text)
	}
	add("create", fmt.Sprint(created))
	add("succeeded=", fmt.Sprint(d.status.Succeeded))
	add("failed=", fmt.Sprint(d.status.Failed))
	add("succeeding", fmt.Sprint(d.status.UncountedTerminatedPods.Succeeded))
	add("failing", fmt.Sprint(d.status.UncountedTerminatedPods.Failed))
	add("done=", strings.Replace(d.status.CompletedIndexes, "0", "zero", 1))
	if d.status.FailedIndexes != nil {
		add("lost=", strings.Replace(*d.status.FailedIndexes, "0", "zero", 1))
	}
	for _, condition := range d.status.Conditions {
		add(string(condition.Type)+":", condition.Reason)
	}
	add("release", names(d.released))
	add("stop", names(d.stopped))
	add("recheck=", d.recheckAfter.String())
	return strings.Join(parts, " ")
}

func TestPlan(t *testing.T) {
	const (
		three     = "completions: 3, parallelism: 2, backoffLimit: 1"
		indexed   = "completionMode: Indexed, completions: 4, parallelism: 4"
		perIndex  = "completionMode: Indexed, completions: 2, parallelism: 2, backoffLimitPerIndex: 1"
		onExit    = ", podReplacementPolicy: Failed, podFailurePolicy: {rules: [{action: %s, onExitCodes: {operator: %s, values: [2]}}]}"
		onEvicted = ", podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}]}"
		doomed    = "conditions: [{type: FailureTarget, status: 'True', reason: Earlier}]"
	)
	for name, test := range map[string]struct{ spec, status, pods, want string }{
		"a start":                         {spec: three, want: "create[* *]"},
		"step 1 and 2":                    {three, "", "a:Succeeded b:Running", "create[*] succeeding[a] release[a]"},
		"a crash after step 1":            {three, "uncountedTerminatedPods: {succeeded: [a]}", "a:Succeeded b:Running", "create[*] succeeding[a] release[a]"},
		"step 3":                          {three, "uncountedTerminatedPods: {succeeded: [a, gone]}", "a:Succeeded,untracked b:Running", "succeeded=2"},
		"an untracked pod never counts":   {three, "", "a:Succeeded,untracked b:Running", "create[*]"},
		"the end":                         {three, "succeeded: 3", "", "succeeded=3 SuccessCriteriaMet:CompletionsReached Complete:CompletionsReached"},
		"the end waits for the count":     {three, "succeeded: 2", "a:Succeeded", "succeeded=2 succeeding[a] SuccessCriteriaMet:CompletionsReached release[a]"},
		"a work queue drains":             {"parallelism: 3", "succeeded: 1", "a:Running", "succeeded=1"},
		"lower parallelism":               {three, "", "a:Running,ready b:Running c:Running,ready", "surplus[b]"},
		"a back-off":                      {three, "", "a:Failed,ago=4", "failing[a] release[a] recheck=6s"},
		"a back-off is rebuilt":           {three, "failed: 1", "a:Failed,ago=4,untracked", "failed=1 recheck=6s"},
		"a success ends it":               {three, "", "a:Failed,ago=4 b:Succeeded,ago=3", "create[* *] succeeding[b] failing[a] release[a b]"},
		"a deleted pod fails at once":     {three, "", "a:Running,deleted", "create[* *] failing[a] release[a]"},
		"or keeps its place":              {three + ", podReplacementPolicy: Failed", "", "a:Running,deleted", "create[*]"},
		"too many failures":               {three, "failed: 1", "a:Failed b:Running", "failed=1 failing[a b] FailureTarget:BackoffLimitExceeded release[a b] stop[b]"},
		"restarts reach the limit":        {three + ", template: {spec: {restartPolicy: OnFailure}}", "", "a:Running,restarts=1", "failing[a] FailureTarget:BackoffLimitExceeded release[a] stop[a]"},
		"a stored verdict stands":         {three, "succeeded: 3, " + doomed, "", "succeeded=3 FailureTarget:Earlier Failed:Earlier"},
		"Failed waits for the last pod":   {three, doomed, "a:Running,deleted,untracked", "FailureTarget:Earlier"},
		"a deadline ahead":                {three + ", activeDeadlineSeconds: 70", "", "a:Running b:Running", "recheck=10s"},
		"a huge deadline":                 {"activeDeadlineSeconds: 9223372036854775807", "", "a:Running", "recheck=596523h13m7s"},
		"work done in time":               {"activeDeadlineSeconds: 40", "", "a:Succeeded", "succeeding[a] SuccessCriteriaMet:CompletionsReached release[a]"},
		"work done late":                  {"activeDeadlineSeconds: 20", "", "a:Succeeded", "succeeding[a] FailureTarget:DeadlineExceeded release[a]"},
		"a suspension":                    {three + ", suspend: true, activeDeadlineSeconds: 1", "", "a:Running", "surplus[a] Suspended:JobSuspended"},
		"a resumption restarts the clock": {"activeDeadlineSeconds: 5", "conditions: [{type: Suspended, status: 'True'}]", "", "create[*] Suspended:JobResumed recheck=5s"},
		"a fatal exit code":               {three + fmt.Sprintf(onExit, "FailJob", "In"), "", "a:Failed,exit=2", "failing[a] FailureTarget:PodFailurePolicy release[a]"},
		"another exit code":               {three + fmt.Sprintf(onExit, "FailJob", "NotIn"), "", "a:Failed,exit=2", "create[* *] failing[a] release[a]"},
		"an ignored failure":              {three + onEvicted, "failed: 1", "a:Failed,evicted", "create[* *] failed=1 release[a]"},
		"the lowest free indexes":         {indexed, "completedIndexes: '1'", "a:Running,index=2", "create[0 3] succeeded=1 done=1"},
		"an indexed success":              {indexed, "completedIndexes: '1,2'", "a:Succeeded,index=3", "create[0] succeeded=3 done=1-3 release[a]"},
		"duplicates and strays":           {indexed, "", "a:Running,index=1,ready b:Running,index=1 c:Running,index=4", "surplus[c b]"},
		"fewer completions":               {indexed, "completedIndexes: '2-7'", "", "create[0 1] succeeded=2 done=2,3"},
		"a success policy":                {indexed + ", successPolicy: {rules: [{succeededIndexes: '1-3', succeededCount: 2}]}", "completedIndexes: '1,3'", "a:Running,index=0", "succeeded=2 done=1,3 SuccessCriteriaMet:SuccessPolicy release[a] stop[a]"},
		"a success policy not yet met":    {indexed + ", successPolicy: {rules: [{succeededIndexes: '0,1'}]}", "completedIndexes: '1-3'", "a:Running,index=0", "succeeded=3 done=1-3"},
		"a failure is passed on":          {perIndex, "", "a:Failed,index=1", "create[0 1/1/0]"},
		"and then counted":                {perIndex, "", "a:Failed,index=1 b:Running,index=1,failures=1", "create[0] failing[a] release[a]"},
		"an index backs off alone":        {perIndex, "", "a:Failed,index=1,ago=4", "create[0] recheck=6s"},
		"an ignored one is passed on too": {perIndex + onEvicted, "", "a:Failed,index=1,failures=1,evicted", "create[0 1/1/1]"},
		"an index fails":                  {perIndex, "", "a:Failed,index=1,failures=1", "create[0] failing[a] lost=1 release[a]"},
		"by a rule":                       {perIndex + ", maxFailedIndexes: 0" + fmt.Sprintf(onExit, "FailIndex", "In"), "", "a:Failed,index=1,exit=2", "failing[a] lost=1 FailureTarget:MaxFailedIndexesExceeded release[a]"},
		"all indexes have ended":          {perIndex, "completedIndexes: '0', failedIndexes: '1'", "", "succeeded=1 done=zero lost=1 FailureTarget:FailedIndexes Failed:FailedIndexes"},
		"a late success of a lost index":  {perIndex, "failedIndexes: '1'", "a:Succeeded,index=1", "create[0] lost=1 release[a]"},
		"spec.scheduling":                 {spec: "scheduling: {}"},
	} {
		job, pods := newJob(t, test.spec, test.status), newPods(test.pods)
		if have := describe(
			plan(observed{job: job, pods: pods, history: history{}.with(job, pods)}, now),
		); have != test.want {
			t.Errorf("%s:\nwant %s\nhave %s", name, test.want, have)
		}
	}
}

func TestAHugeJobCostsWhatItsPodsDo(t *testing.T) {
	job := newJob(
		t,
		"completionMode: Indexed, completions: 2000000000, parallelism: 100000",
		"completedIndexes: 0-1999990000",
	)
	d := plan(observed{job: job}, now)
	if len(d.create) != 500 || d.create[0].index != 1999990001 {
		t.Errorf("It makes %d pods, from %v on", len(d.create), d.create[0])
	}
	var finished strings.Builder
	for i := range 600 {
		fmt.Fprintf(&finished, "%d:Succeeded ", i)
	}
	d = plan(observed{job: newJob(t, "completions: 1000", ""), pods: newPods(finished.String())}, now)
	if listed := len(d.status.UncountedTerminatedPods.Succeeded); listed != maxUncounted || len(d.released) != listed {
		t.Errorf("It lists %d pods, and releases %d", listed, len(d.released))
	}
}

func TestTheBackoffOutlivesItsPods(t *testing.T) {
	job, past := newJob(t, "", ""), history{}
	for i, want := range []int{10, 20, 40, 80, 160, 320, 600, 600, 600} {
		pods := newPods(fmt.Sprintf("%d:Running,deleted,ago=0", i))
		if past = past.with(job, pods).with(job, pods).with(job, nil); past.wait(now) != time.Duration(want)*time.Second {
			t.Errorf("After failure %d it waits for %s", i+1, past.wait(now))
		}
	}
}

func TestIndexSetsAgreeWithLists(t *testing.T) {
	const limit = 30
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, b := random.Perm(limit)[:random.IntN(limit)], random.Perm(limit)[:random.IntN(limit)]
		set := parseIndexes(indexSet{}.with(a).String(), limit)
		var absent []int
		shared := 0
		for index := range limit {
			switch {
			case set.has(index) != slices.Contains(a, index):
				t.Fatalf("Seed %d: %s is wrong about %d", seed, set, index)
			case !set.has(index):
				absent = append(absent, index)
			case slices.Contains(b, index):
				shared++
			}
		}
		if set.size() != len(a) || set.overlap(indexSet{}.with(b)) != shared ||
			!slices.Equal(set.lowestAbsent(limit, limit), absent) {
			t.Fatalf("Seed %d: %s miscounts %v and %v", seed, set, a, b)
		}
	}
}
