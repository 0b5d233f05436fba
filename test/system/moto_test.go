//go:build system

package system

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/conformance"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// moto is an independent implementation of AWS's protocol.
type moto struct {
	url     string
	scaling *autoscaling.Client
	compute *ec2.Client
}

func startMoto(t *testing.T) *moto {
	t.Helper()
	port := harness.Try(cluster.FreePort(t.Context())).Must(t)
	process := harness.Try(env.StartProcess(harness.Try(exec.LookPath("moto_server")).Must(t), "-H", "127.0.0.1", "-p", port)).Must(t)
	t.Cleanup(process.Kill)
	m := &moto{url: "http://127.0.0.1:" + port}
	config := aws.Config{Region: "us-east-1", BaseEndpoint: &m.url, Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
	})}
	m.scaling, m.compute = autoscaling.NewFromConfig(config), ec2.NewFromConfig(config)
	var images *ec2.DescribeImagesOutput
	harness.Must(t, process.Await(t.Context(), "moto answers", func(ctx context.Context) (err error) {
		images, err = m.compute.DescribeImages(ctx, &ec2.DescribeImagesInput{Owners: []string{"amazon"}})
		return err
	}))
	harness.Try(m.compute.CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("worker"),
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: images.Images[0].ImageId, InstanceType: ec2types.InstanceTypeT3Small},
	})).Must(t)
	return m
}

// addGroup makes a group that is at both its minimum and its maximum.
func (m *moto) addGroup(t *testing.T, name string, size int32) []string {
	t.Helper()
	harness.Try(m.scaling.CreateAutoScalingGroup(t.Context(), &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &name, MinSize: &size, MaxSize: &size, DesiredCapacity: &size, AvailabilityZones: []string{"us-east-1a"},
		LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateName: new("worker"), Version: new("1")},
		Tags:           []scalingtypes.Tag{{Key: new("pool"), Value: &name, PropagateAtLaunch: new(true)}},
	})).Must(t)
	members, _ := m.group(t, name)
	return members
}

func (m *moto) group(t *testing.T, name string) (members []string, desired int) {
	t.Helper()
	group := harness.Try(m.scaling.DescribeAutoScalingGroups(t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})).Must(t).AutoScalingGroups[0]
	for _, instance := range group.Instances {
		members = append(members, *instance.InstanceId)
	}
	return members, int(*group.DesiredCapacity)
}

func TestMoto(t *testing.T) {
	m := startMoto(t)
	t.Run("conformance", func(t *testing.T) {
		members, others := m.addGroup(t, "ours", 3), m.addGroup(t, "theirs", 1)
		fixture := conformance.AWSFixture(t, m.url, v1alpha1.AWSProvider{GroupTags: map[string]string{"pool": "ours"}}, "ours", members, others[0])
		fixture.Size = func() int { _, desired := m.group(t, "ours"); return desired }
		conformance.Run(t, fixture)
	})
	t.Run("a whole repair", func(t *testing.T) { repairOnMoto(t, m) })
}

// repairOnMoto has the stock manager free the dead Node's pod, which no kubelet will.
func repairOnMoto(t *testing.T, m *moto) {
	t.Helper()
	harness.InstallCRDs(t, env.Cluster, harness.Try(env.ReeveCRDs()).Must(t))
	// Stock's taint eviction does nothing without an index that its DaemonSet controller adds.
	stock := harness.Try(env.StartStock("--leader-elect=false", "--controllers=daemonset-controller,taint-eviction-controller,pod-garbage-collector-controller")).Must(t)
	t.Cleanup(stock.Kill)
	env.StartWith(t, fakeaws.Variables(m.url), "--use-service-account-credentials", "--controllers=disruption,node-repair-controller")

	s, members := env.NewSpace(t), m.addGroup(t, "workers", 3)
	register := func(id string) {
		harness.Must(t, objects.RegisterMachine(t.Context(), s.Client, id, "aws:///us-east-1a/"+id, "workers"))
		t.Cleanup(func() { _, _ = s.Kubectl(context.WithoutCancel(t.Context()), "", "delete", "node", id) }) // one is gone
	}
	for _, id := range members {
		register(id)
	}
	old := members[0]
	for _, name := range []string{"web-1", "web-2"} {
		pod := objects.Pod(s.Name, name, objects.Labels{"app": "web"})
		pod.Spec.NodeName = old
		harness.Must(t, objects.CreateReady(t.Context(), s.Client, pod))
	}
	s.Create("PodDisruptionBudget/web", "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}")
	s.Await("PodDisruptionBudget/web", "{.status.disruptionsAllowed}", "1")
	env.Apply(t, `apiVersion: reeve.dev/v1alpha1
kind: NodeRepairPolicy
metadata: {name: workers}
spec: {nodeSelector: {matchLabels: {pool: workers}}, provider: {aws: {groups: [workers]}}, healthyFor: 1s, startupGrace: 0s, drain: {unreachableTimeout: 3s}}`)
	harness.Must(t, objects.SetNodeCondition(t.Context(), s.Client, old, corev1.NodeReady, corev1.ConditionUnknown, time.Now().Add(-time.Hour)))

	var record string
	harness.Eventually(t, func(ctx context.Context) (err error) {
		if record, err = s.Kubectl(ctx, "", "get", "noderepairs", "-o", "jsonpath=NodeRepair/{.items[0].metadata.name}"); err != nil {
			return fmt.Errorf("%w; the policy says %s", err, s.Read("NodeRepairPolicy/workers", "{.status}"))
		}
		return nil
	})
	s.Await(record, "{.status.phase}", "AwaitingReplacement")
	now, _ := m.group(t, "workers")
	spare := now[slices.IndexFunc(now, func(id string) bool { return !slices.Contains(members, id) })]
	register(spare)
	s.Await(record, "{.status.phase}", "Fencing")
	s.Await(record, "{.status.phase}: {.status.message}", "Succeeded: replaced by "+spare)

	for _, object := range []string{"Node/" + old, "Pod/web-1", "Pod/web-2"} {
		s.Want(object, "{.kind}", harness.Absent)
	}
	s.Want(record, "{.status.drain.overriddenBudgets[*]} {.status.machine.state}", s.Name+"/web terminated")
	if outcomes := s.Read(record, "{.status.drain.pods[*].outcome}"); outcomes != "Left EndedWithMachine" && outcomes != "EndedWithMachine Left" {
		t.Errorf("The budget allows one eviction, and the outcomes are %s", outcomes)
	}
	if ids := strings.Fields(s.Read(record, "{.status.calls[*].requestIDs[*]}")); len(ids) != 3 {
		t.Errorf("Three writes have the request IDs %q", ids)
	}
	if now, desired := m.group(t, "workers"); desired != 3 || len(now) != 3 {
		t.Errorf("The group has %v, and wants %d", now, desired)
	}
}
