package endpointslice

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
	"k8s.io/endpointslice/topologycache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/consistency"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// geography is what a plan may ask about Nodes.
type geography interface {
	// zoneOf returns a Node's zone, which may be empty, and whether the Node exists.
	zoneOf(node string) (zone string, exists bool)
	capacity() *topologycache.TopologyCache
}

// silent is for the hint library, whose every remark is also an event.
var silent klog.Logger

func capacityOf(nodes []*corev1.Node) *topologycache.TopologyCache {
	capacity := topologycache.NewTopologyCache()
	capacity.SetNodes(silent, nodes)
	return capacity
}

// nodeReader is the geography of the cache.
type nodeReader struct {
	config    Config
	liveReads *consistency.Tracker

	mu sync.Mutex
	// counted is nil until a Service needs it, so most clusters never go through their Nodes.
	counted *topologycache.TopologyCache
}

func newNodeReader(config Config) *nodeReader {
	return &nodeReader{config: config, liveReads: consistency.NewTracker(config.Nodes.GetStore())}
}

func (r *nodeReader) zoneOf(name string) (string, bool) {
	node, found := index.Get[*corev1.Node](r.config.Nodes, cache.ObjectName{Name: name})
	if !found {
		return "", false
	}
	return node.Labels[corev1.LabelTopologyZone], true
}

func (r *nodeReader) capacity() *topologycache.TopologyCache {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counted == nil {
		var nodes []*corev1.Node
		for _, item := range r.config.Nodes.GetStore().List() {
			nodes = append(nodes, item.(*corev1.Node))
		}
		r.counted = capacityOf(nodes)
	}
	return r.counted
}

func (r *nodeReader) forgetCapacity() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counted = nil
}

// inDoubt reports whether the cache may trail what a Service's slices were written from.
func (r *nodeReader) inDoubt(service cache.ObjectName) bool {
	return !r.config.Baseline.Reached(r.config.Nodes.GetStore()) || !r.liveReads.Visible(service)
}

// readLive returns the geography of the API server.
func (r *nodeReader) readLive(ctx context.Context, service cache.ObjectName) (geography, error) {
	list, err := r.config.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	// The list's own version would keep a quiet cache in doubt for as long as the Service keeps changing.
	var newest string
	for i := range list.Items {
		version := list.Items[i].ResourceVersion
		if order, err := resourceversion.CompareResourceVersion(version, newest); err != nil || order > 0 {
			newest = version
		}
	}
	r.liveReads.Expect(service, newest)
	return newNodeList(resource.Pointers(list.Items)), nil
}

// nodeList is the geography of some Nodes.
type nodeList struct {
	nodes []*corev1.Node
	zones map[string]string
}

func newNodeList(nodes []*corev1.Node) nodeList {
	zones := make(map[string]string, len(nodes))
	for _, node := range nodes {
		zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	return nodeList{nodes: nodes, zones: zones}
}

func (l nodeList) zoneOf(name string) (string, bool) {
	zone, found := l.zones[name]
	return zone, found
}

func (l nodeList) capacity() *topologycache.TopologyCache { return capacityOf(l.nodes) }
