package attachdetach

import (
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// remembered is what no object says about a volume on a Node. To lose it only makes a detach wait longer.
type remembered struct {
	// deleted is the last version of a Node that is gone, and listed is whether that still counts as having the volume.
	deleted *corev1.Node
	listed  bool

	// adopted is set if the attachment was there at the start with its PersistentVolume, or has been made here, or has
	// been seen listed or wanted.
	adopted       bool
	unwantedSince time.Time
	// attachBegan and detachBegan are for the metrics.
	attachBegan, detachBegan time.Time
}

// memory has an entry for each Node that has a volume.
type memory struct {
	mu      sync.Mutex
	volumes map[volumes.Name]map[string]remembered
}

func newMemory() *memory { return &memory{volumes: map[volumes.Name]map[string]remembered{}} }

func (m *memory) of(name volumes.Name) map[string]remembered {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.volumes[name])
}

func (m *memory) update(name volumes.Name, node string, edit func(*remembered)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.volumes[name] == nil {
		m.volumes[name] = map[string]remembered{}
	}
	entry := m.volumes[name][node]
	edit(&entry)
	m.volumes[name][node] = entry
}

func (m *memory) forget(name volumes.Name, node string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.volumes[name], node); len(m.volumes[name]) == 0 {
		delete(m.volumes, name)
	}
}

// volumeOf looks at every volume, so it is only for an attachment whose PersistentVolume is gone. It may return "".
func (m *memory) volumeOf(attachment *storagev1.VolumeAttachment) volumes.Name {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, nodes := range m.volumes {
		if _, there := nodes[attachment.Spec.NodeName]; there &&
			name.AttachmentName(attachment.Spec.NodeName) == attachment.Name {
			return name
		}
	}
	return ""
}

// orphans are the VolumeAttachments whose PersistentVolume is gone. Only the digest in its name tells which disk one
// holds, so no index can find it.
type orphans struct {
	mu sync.Mutex
	// nodes is keyed by the attachment's name.
	nodes map[string]string
}

func newOrphans() *orphans { return &orphans{nodes: map[string]string{}} }

// refresh judges under the lock, or an older verdict could come last.
func (o *orphans) refresh(attachment string, judge func() (node string, orphaned bool)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.nodes, attachment)
	if node, orphaned := judge(); orphaned {
		o.nodes[attachment] = node
	}
}

// nodesWith returns the Nodes at which one of them holds a volume.
func (o *orphans) nodesWith(name volumes.Name) (nodes []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for attachment, node := range o.nodes {
		if attachment == name.AttachmentName(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
