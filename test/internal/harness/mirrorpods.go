package harness

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// SetMirrorPod does what a kubelet does when the manifest of stock's static pod is edited.
func (e *Env) SetMirrorPod(tb testing.TB, node, controllers string) {
	tb.Helper()
	e.RemoveMirrorPod(tb, node)
	pod := cluster.StockMirrorPod(node, "--leader-elect=true", "--controllers="+controllers)
	Try(e.Client.CoreV1().Pods(pod.Namespace).Create(tb.Context(), pod, metav1.CreateOptions{})).Must(tb)
	tb.Cleanup(func() { e.RemoveMirrorPod(tb, node) })
}

// RemoveMirrorPod removes stock's mirror pod from a node, if it has one.
func (e *Env) RemoveMirrorPod(tb testing.TB, node string) {
	tb.Helper()
	err := e.Client.CoreV1().Pods(metav1.NamespaceSystem).Delete(context.WithoutCancel(tb.Context()), cluster.StockMirrorPod(node).Name, *metav1.NewDeleteOptions(0))
	if !apierrors.IsNotFound(err) {
		Must(tb, err)
	}
}
