package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	batchv1 "k8s.io/api/batch/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/pkg/controller/cronjob"
	"github.com/reeve-k8s/reeve/pkg/controller/job"
	"github.com/reeve-k8s/reeve/pkg/controller/ttlafterfinished"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func jobRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              "job-controller",
		Aliases:           []string{"job"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#jobs",
		Owns: []roster.Fields{{
			Resource: batchv1.Resource("jobs"),
			Paths:    []string{"status.active", "status.ready", "status.succeeded", "status.failed"},
		}},
		Rules: roster.Rules{Read: rules{watch(core, "pods"), watch("batch", "jobs"), getNamespaces}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 5), "concurrent-job-syncs", "How many Jobs are synced at once.")
		},
		Start: with(workers, startJobController),
	}
}

func startJobController(_ context.Context, cc manager.ControllerContext, workers int) (manager.Controller, error) {
	return job.New(job.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("job-controller"),
		Clock:    cc.Clock,
		Workers:  workers,

		SuspendClearsStartTime: enabled(cc, mutableSuspendedJobs),

		Jobs:      cc.InformerFactory.Jobs(),
		Pods:      cc.InformerFactory.Pods(),
		PodSource: cc.InformerFactory.PodSource(),
	})
}

func cronJobRow() manager.Descriptor {
	o := &cronJobOptions{}
	return manager.Descriptor{
		Name:              "cronjob-controller",
		Aliases:           []string{"cronjob"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#cronjobs",
		Owns: []roster.Fields{{
			Resource: batchv1.Resource("cronjobs"),
			Paths:    []string{"status.lastScheduleTime", "status.lastSuccessfulTime"},
		}},
		Rules:    roster.Rules{Read: rules{watch("batch", "cronjobs", "jobs"), getNamespaces}},
		Flags:    o.addFlags,
		Validate: o.complete,
		Start:    with(o, startCronJobController),
	}
}

type cronJobOptions struct {
	workers int
	zone    string
}

func (o *cronJobOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "concurrent-cron-job-syncs", "How many CronJobs are synced at once.")
	flags.StringVar(&o.zone, stockflags.CronJobZone, "UTC",
		"The time zone of a CronJob that has no timeZone, such as Europe/Paris. Give the one in which stock ran.")
	utilruntime.Must(flags.SetAnnotation(stockflags.CronJobZone, roster.NotInStock, nil))
}

func (o *cronJobOptions) complete() error {
	o.zone = strings.TrimSpace(o.zone)
	if _, err := time.LoadLocation(o.zone); err != nil || o.zone == "" {
		return fmt.Errorf(
			"--cronjob-default-time-zone: %q is not a zone such as UTC or Europe/Paris, in that letter case",
			o.zone,
		)
	}
	return nil
}

func startCronJobController(
	_ context.Context, cc manager.ControllerContext, o cronJobOptions,
) (manager.Controller, error) {
	return cronjob.New(cronjob.Config{
		Client:      cc.ClientBuilder.Client().BatchV1(),
		Recorder:    cc.ClientBuilder.EventRecorder("cronjob-controller"),
		Clock:       cc.Clock,
		Workers:     o.workers,
		DefaultZone: o.zone,

		CronJobs: cc.InformerFactory.CronJobs(),
		Jobs:     cc.InformerFactory.Jobs(),
	})
}

func ttlAfterFinishedRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              "ttl-after-finished-controller",
		Aliases:           []string{"ttl-after-finished"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#jobs",
		Rules:             roster.Rules{Read: rules{watch("batch", "cronjobs", "jobs")}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 5), "concurrent-ttl-after-finished-syncs",
				"How many expired Jobs are deleted at once.")
		},
		Start: with(workers, startTTLAfterFinishedController),
	}
}

func startTTLAfterFinishedController(
	_ context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	return ttlafterfinished.New(ttlafterfinished.Config{
		Client:   cc.ClientBuilder.Client().BatchV1(),
		Clock:    cc.Clock,
		Workers:  workers,
		Jobs:     cc.InformerFactory.Jobs(),
		CronJobs: cc.InformerFactory.CronJobs(),
	}), nil
}
