package noderepair

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/infra"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/conformance"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestAWSConformsWithTheShippedIAMPolicy(t *testing.T) {
	cloud := startCloud(t)
	members := cloud.AddGroup(fakeaws.Group{Name: "ours", Desired: 3, Slow: true, Tags: map[string]string{"cluster": "a", "repair": "any"}})
	others := cloud.AddGroup(fakeaws.Group{Name: "theirs", Desired: 1, Tags: map[string]string{"cluster": "b", "repair": "any"}})
	fixture := conformance.AWSFixture(t, cloud.URL(), v1alpha1.AWSProvider{GroupTags: map[string]string{"cluster": "a", "repair": ""}}, "ours", members, others[0])
	fixture.Finish = func(machine infra.Machine) { cloud.Finish(machine.ID) }
	fixture.Size = func() (size int) {
		cloud.EditGroup("ours", func(group *fakeaws.Group) { size = group.Desired })
		return size
	}
	conformance.Run(t, fixture)

	// A repeated Launch adds nothing, and ScaleIn takes it back.
	last := harness.Try(fixture.Provider.Inspect(t.Context(), infra.Target{Machine: cloud.Members("ours")[1], Group: "ours"})).Must(t).Machine
	for _, call := range []struct {
		operation v1alpha1.Operation
		size      int
	}{{v1alpha1.OperationLaunch, 4}, {v1alpha1.OperationLaunch, 4}, {v1alpha1.OperationScaleIn, 3}} {
		if harness.Try(fixture.Provider.Do(t.Context(), call.operation, last, "a-repair")).Must(t); fixture.Size() != call.size {
			t.Errorf("After %s the group's size is %d", call.operation, fixture.Size())
		}
	}

	cloud.EditGroup("ours", func(group *fakeaws.Group) { group.Desired, group.LaunchError = 4, "no capacity" })
	if group := harness.Try(fixture.Provider.Inspect(t.Context(), infra.Target{Machine: members[2], Group: "ours"})).Must(t).Group; !group.Short || group.Trouble != "no capacity" {
		t.Errorf("A group that cannot launch reads as %+v", group)
	}
	used := cloud.Requests()
	delete(used, "GetCallerIdentity") // it needs no right
	// LaunchInstances makes these calls as its caller.
	used["CreateFleet"], used["DescribeLaunchTemplateVersions"] = 1, 1
	if diff := cmp.Diff(allowedActions(t), slices.Sorted(maps.Keys(used))); diff != "" {
		t.Errorf("The IAM policy is not the least (-allowed +used):\n%s", diff)
	}
}

func allowedActions(t *testing.T) []string {
	t.Helper()
	var policy struct{ Statement []struct{ Action []string } }
	file := filepath.Join(harness.Try(cluster.Root()).Must(t), "build", "aws", "node-repair-iam-policy.json")
	harness.Must(t, json.Unmarshal(harness.Try(os.ReadFile(file)).Must(t), &policy))
	var actions []string
	for _, statement := range policy.Statement {
		for _, action := range statement.Action {
			_, name, _ := strings.Cut(action, ":")
			actions = append(actions, name)
		}
	}
	slices.Sort(actions)
	return actions
}

func TestAWSPages(t *testing.T) {
	cloud := startCloud(t)
	var names []string
	for i := range 150 {
		names = append(names, fmt.Sprint("group-", i))
		cloud.AddGroup(fakeaws.Group{Name: names[i], Tags: map[string]string{"repair": "yes"}})
		cloud.AddGroup(fakeaws.Group{Name: "other-" + names[i]})
	}
	for _, scope := range []v1alpha1.AWSProvider{{Groups: names}, {GroupTags: map[string]string{"repair": "yes"}}} {
		before := cloud.Calls("DescribeAutoScalingGroups")
		survey := harness.Try(conformance.ConnectAWS(t, cloud.URL(), &conformance.Gate{}, scope).Survey(t.Context())).Must(t)
		if requests := cloud.Calls("DescribeAutoScalingGroups") - before; len(survey.Groups) != len(names) || requests != 2 {
			t.Errorf("%d requests found %d groups", requests, len(survey.Groups))
		}
	}
}

func suspend(processes ...string) func(*fakeaws.Group) {
	return func(group *fakeaws.Group) { group.Suspended = processes }
}

func TestAWSMachineStates(t *testing.T) {
	cloud := startCloud(t)
	provider := conformance.ConnectAWS(t, cloud.URL(), &conformance.Gate{}, v1alpha1.AWSProvider{GroupTags: map[string]string{"repair": ""}})
	for name, test := range map[string]struct {
		instance func(*fakeaws.Instance)
		group    func(*fakeaws.Group)
		want     string
	}{
		"stopped":              {instance: func(i *fakeaws.Instance) { i.State = "stopped" }, want: `Stopped in "stopped": `},
		"in a hook":            {instance: func(i *fakeaws.Instance) { i.Lifecycle = "Terminating:Wait" }, want: `Ending in "in a hook"`},
		"not yet dead":         {instance: func(i *fakeaws.Instance) { i.Lifecycle = "Terminated" }, want: `Ending in "not yet dead"`},
		"detaching":            {instance: func(i *fakeaws.Instance) { i.Lifecycle = "Detaching" }, want: `Running in "": `},
		"elsewhere":            {instance: func(i *fakeaws.Instance) { i.Group = "another" }, want: `Running in "another"`},
		"new lifecycle":        {instance: func(i *fakeaws.Instance) { i.Lifecycle = "Levitating" }, want: "lifecycle state is Levitating"},
		"new state":            {instance: func(i *fakeaws.Instance) { i.State = "frozen" }, want: `state is "frozen"`},
		"protected":            {instance: func(i *fakeaws.Instance) { i.TerminationProtection = true }, want: "termination protection"},
		"no launch":            {group: suspend("Launch"), want: "Launch process suspended"},
		"no end":               {group: suspend("Terminate"), want: "Terminate process suspended"},
		"no repair":            {group: suspend("ReplaceUnhealthy"), want: "ReplaceUnhealthy process suspended"},
		"no checks":            {group: suspend("HealthCheck"), want: "HealthCheck process suspended"},
		"no traffic":           {group: suspend("AddToLoadBalancer"), want: "AddToLoadBalancer process suspended"},
		"no balance":           {group: suspend("AZRebalance"), want: `Running in "no balance": ;`},
		"detached, and frozen": {instance: func(i *fakeaws.Instance) { i.Group = "" }, group: suspend("Terminate"), want: "Terminate process suspended"},
		"balanced, and full":   {group: func(g *fakeaws.Group) { g.TargetGroup, g.Full = "web", true }, want: "has load balancers; it is at its maximum"},
		"untagged":             {group: func(g *fakeaws.Group) { g.Tags = nil }, want: "no longer has the policy's tags"},
		"hooked":               {group: func(g *fakeaws.Group) { g.TerminationHook = "flush" }, want: "has the termination hook flush"},
	} {
		id := cloud.AddGroup(fakeaws.Group{Name: name, Desired: 1, Tags: map[string]string{"repair": "yes"}})[0]
		if test.instance != nil {
			cloud.EditInstance(id, test.instance)
		}
		if test.group != nil {
			cloud.EditGroup(name, test.group)
		}
		seen := harness.Try(provider.Inspect(t.Context(), infra.Target{Machine: id, Group: name, Surge: true})).Must(t)
		m := seen.Machine
		if have := fmt.Sprintf("%s in %q: %s; %s; %s", m.State, m.Group, m.Obstacle, seen.Group.NoDetach, seen.Group.NoLaunch); !strings.Contains(have, test.want) {
			t.Errorf("%s: want %s in %s", name, test.want, have)
		}
	}
}

func TestAWSFailures(t *testing.T) {
	cloud := startCloud(t)
	target := infra.Target{Machine: cloud.AddGroup(fakeaws.Group{Name: "ours", Desired: 1})[0], Group: "ours"}
	provider := conformance.ConnectAWS(t, cloud.URL(), &conformance.Gate{}, v1alpha1.AWSProvider{Groups: []string{"ours"}})
	seen := harness.Try(provider.Inspect(t.Context(), target)).Must(t)

	cloud.Fail("DetachInstances", "Throttling")
	ids, err := provider.Do(t.Context(), v1alpha1.OperationDetach, seen.Machine, "a-repair")
	if fmt.Sprint(ids, err) != "[CreateTags-1 DetachInstances-1] DetachInstances: Throttling: the simulated cloud says no" || cloud.Requests()["DetachInstances"] != 1 {
		t.Errorf("A write that the SDK would retry gave %v, %v, after %v", ids, err, cloud.Requests())
	}

	cloud.SwitchAccount()
	if lost := harness.Try(provider.Inspect(t.Context(), target)).Must(t); lost.Machine.State != infra.NotFound || lost.Location == seen.Location {
		t.Errorf("With another account's credentials, a machine seen in %s reads as %+v", seen.Location, lost)
	}
}
