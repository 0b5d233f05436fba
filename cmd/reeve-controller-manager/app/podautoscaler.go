package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/pflag"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/scale"

	"github.com/reeve-k8s/reeve/pkg/controller/podautoscaler"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// podAutoscaler is the controller's account, the source of its events, and the prefix of its flags.
const podAutoscaler = "horizontal-pod-autoscaler"

func podAutoscalerRow() manager.Descriptor {
	o := &podAutoscalerOptions{}
	return manager.Descriptor{
		Name:              "horizontal-pod-autoscaler-controller",
		Aliases:           []string{"horizontalpodautoscaling"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    podAutoscaler,
		Page:              "compatibility.md#autoscaling",
		Owns: []roster.Fields{{
			Resource: autoscalingv2.Resource("horizontalpodautoscalers"),
			Paths: []string{
				"status.conditions", "status.currentMetrics", "status.currentReplicas", "status.desiredReplicas",
			},
		}},
		Rules: roster.Rules{Read: rules{
			watch("autoscaling", "horizontalpodautoscalers"),
			watch(core, "pods", "replicationcontrollers"),
			watch("apps", "deployments", "replicasets", "statefulsets"),
			allow("get", "*", "*/scale"), // targets of any kind
			allow("list", "metrics.k8s.io", "pods"),
			allow("get", "custom.metrics.k8s.io", "*"),
			allow("list", "external.metrics.k8s.io", "*"),
		}},
		Flags:      o.addFlags,
		Validate:   o.validate,
		SyncPeriod: &o.period,
		Start:      with(o, startPodAutoscalerController),
	}
}

type podAutoscalerOptions struct {
	podautoscaler.Settings
	workers int
	period  time.Duration
}

func (o *podAutoscalerOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "concurrent-"+podAutoscaler+"-syncs",
		"How many autoscalers are synced at once. Twice as many fetch from each metrics API, and again for slow metrics.")
	flags.DurationVar(&o.period, podAutoscaler+"-sync-period", 15*time.Second,
		"The pause between two readings of an autoscaler's metrics.")
	flags.DurationVar(&o.DownscaleStabilization, podAutoscaler+"-downscale-stabilization", 5*time.Minute,
		"How long a recommendation keeps a target from shrinking below it, unless spec.behavior says.")
	flags.Float64Var(&o.Tolerance, podAutoscaler+"-tolerance", 0.1,
		"How far from 1 the ratio of a metric to its target must be to count, unless spec.behavior says.")
	flags.DurationVar(&o.CPUInitializationPeriod, podAutoscaler+"-cpu-initialization-period", 5*time.Minute,
		"For this long after a pod's start, its CPU counts only if it was ready for the whole sample.")
	flags.DurationVar(&o.InitialReadinessDelay, podAutoscaler+"-initial-readiness-delay", 30*time.Second,
		"A pod that has been unready since this soon after its start has never been ready, and its CPU does not count.")
}

func (o *podAutoscalerOptions) validate() error {
	switch {
	case o.period <= 0:
		return errors.New("--" + podAutoscaler + "-sync-period must be positive")
	case o.Tolerance < 0 || math.IsNaN(o.Tolerance):
		return errors.New("--" + podAutoscaler + "-tolerance must be 0 or more")
	}
	return nil
}

func startPodAutoscalerController(
	_ context.Context, cc manager.ControllerContext, o podAutoscalerOptions,
) (manager.Controller, error) {
	scales, err := scale.NewForConfig(cc.ClientBuilder.Config(), cc.RESTMapper, dynamic.LegacyAPIPathResolverFunc,
		cc.RESTMapper)
	if err != nil {
		return nil, fmt.Errorf("building the scale client: %w", err)
	}
	metrics, err := podautoscaler.NewMetricsClient(cc.ClientBuilder.Config(), cc.RESTMapper)
	if err != nil {
		return nil, err
	}
	o.Release = cc.AvailableResources.Release()
	o.WritesGeneration, o.ScalesToZero = enabled(cc, hpaGeneration), enabled(cc, hpaScaleToZero)
	informers := cc.InformerFactory
	return podautoscaler.New(podautoscaler.Config{
		Settings: o.Settings,
		Client:   cc.ClientBuilder.Client().AutoscalingV2(),
		Mapper:   cc.RESTMapper,
		Scales:   scales,
		Metrics:  metrics,
		Recorder: cc.ClientBuilder.EventRecorder(podAutoscaler),
		Clock:    cc.Clock,
		Workers:  o.workers,
		Period:   o.period,

		Autoscalers:            informers.Autoscaling().V2().HorizontalPodAutoscalers().TypedInformer(),
		Pods:                   informers.Pods(),
		Deployments:            informers.Deployments(),
		StatefulSets:           informers.StatefulSets(),
		ReplicaSets:            informers.ReplicaSets(),
		ReplicationControllers: informers.ReplicationControllers(),
	}), nil
}
