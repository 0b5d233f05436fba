package app

import (
	"context"

	"github.com/reeve-k8s/reeve/pkg/controller/tainteviction"
	"github.com/reeve-k8s/reeve/staging/manager"
)

func startTaintEvictionController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	return tainteviction.New(tainteviction.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("taint-eviction-controller"),
		Clock:    cc.Clock,
		Nodes:    nodes(cc),
		Pods:     cc.InformerFactory.Pods(),
	})
}
