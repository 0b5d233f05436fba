// Package selinuxwarning reports pods that share a volume, and could not share a Node because of their SELinux labels.
// It writes only events.
package selinuxwarning

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/gauges"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// The name and labels are stock's.
var (
	conflictGauge = gauges.New("selinux_warning_controller_selinux_volume_conflict",
		"Two pods that share a volume, and whose SELinux settings conflict.",
		"property", "pod1_namespace", "pod1_name", "pod1_value", "pod2_namespace", "pod2_name", "pod2_value")
	counts = gauges.Register(conflictGauge)
)

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock

	Pods    podcache.Informer
	Claims  volumes.ClaimInformer
	Volumes volumes.Informer
	Drivers cache.TypedSharedIndexInformer[*storagev1.CSIDriver]
}

// Controller is the SELinux warning controller.
type Controller struct {
	config  Config
	queue   *worker.Queue
	notices *notice.Reminders
	usage   *volumes.Usage

	mu      sync.Mutex
	volumes map[volumes.Name]findings
}

// findings are what the last sync has learnt of a volume.
type findings struct {
	// labels were read live, since no cache holds them.
	labels map[types.UID]podLabels
	mounts map[corev1.SELinuxOptions][]*podcache.Pod
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	usage, err := volumes.NewUsage(config.Pods, config.Claims, config.Volumes)
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, usage: usage, volumes: map[volumes.Name]findings{}}
	c.queue = worker.NewQueue("selinux_warning", 1, c.sync)
	c.notices = notice.NewReminders(config.Recorder, config.Clock, c.queue)
	return c, nil
}

// Run reports conflicts until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer counts.Serve(c.count)()
	samePod := func(old, pod *podcache.Pod) bool {
		return volumes.SameUse(old, pod) && old.Terminal() == pod.Terminal()
	}
	driverChanged := func(change worker.Change[*storagev1.CSIDriver]) {
		if !change.Replayed && mountsWithLabel(change.Old) != mountsWithLabel(change.New) {
			for _, name := range c.usage.OfDriver(change.Versions()[0].Name) {
				c.enqueue(name, false)
			}
		}
	}
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: append(c.usage.Handlers(c.enqueue, samePod), worker.On(c.config.Drivers, driverChanged)),
	}.Run(ctx)
}

func (c *Controller) enqueue(name volumes.Name, replayed bool) {
	c.notices.Enqueue(cache.ObjectName{Name: string(name)}, replayed)
}

func mountsWithLabel(driver *storagev1.CSIDriver) bool {
	return driver != nil && ptr.Deref(driver.Spec.SELinuxMount, false)
}

func (c *Controller) supported(name volumes.Name) bool {
	driverName, _, isCSI := name.CSI()
	driver, _ := index.Get(c.config.Drivers, cache.ObjectName{Name: driverName})
	return !isCSI || mountsWithLabel(driver)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) (err error) {
	name := volumes.Name(key.Name)
	pods := slices.DeleteFunc(c.usage.Pods(name), (*podcache.Pod).Terminal)
	var found findings
	var notices []notice.Addressed
	if slices.ContainsFunc(pods, func(pod *podcache.Pod) bool { return pod.Storage.HasSELinuxOptions }) {
		if found, notices, err = c.examine(ctx, name, pods); err != nil {
			return err
		}
	}
	found.eachConflict(func(pod, other *podcache.Pod, d difference) {
		neighbour := ""
		if pod.Namespace == other.Namespace {
			neighbour = other.Name
		}
		notices = append(notices, notice.Normal(d.property+"Conflict", d.message(neighbour)).To(podwrite.About(pod)))
	})
	c.notices.Show(key, false, notices...)

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.volumes[name] = found; found.labels == nil {
		delete(c.volumes, name)
	}
	return nil
}

// examine groups a volume's pods by label. The notices are for pods that have several.
func (c *Controller) examine(
	ctx context.Context, name volumes.Name, pods []*podcache.Pod,
) (found findings, notices []notice.Addressed, err error) {
	c.mu.Lock()
	known := c.volumes[name].labels
	c.mu.Unlock()
	found = findings{labels: map[types.UID]podLabels{}, mounts: map[corev1.SELinuxOptions][]*podcache.Pod{}}
	for _, pod := range pods {
		labels, read := known[pod.UID]
		if !read {
			if labels, err = c.readLabels(ctx, pod); err != nil {
				return findings{}, nil, err
			}
		}
		found.labels[pod.UID] = labels
		for _, use := range c.usage.Of(pod) {
			switch all, mounted := labels.byVolume[use.Volume]; {
			case use.Name != name || !mounted:
			case len(all) > 1:
				message := fmt.Sprintf("The pod's containers mount volume %q with different SELinux labels", use.Volume)
				notices = append(notices, notice.Warning("MultipleSELinuxLabels", message).To(podwrite.About(pod)))
			default:
				label := labels.mountLabel(use.Volume, c.supported(name))
				found.mounts[label] = slices.Compact(append(found.mounts[label], pod))
			}
		}
	}
	return found, notices, nil
}

func (c *Controller) readLabels(ctx context.Context, pod *podcache.Pod) (podLabels, error) {
	live, err := c.config.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && live.UID != pod.UID {
		return podLabels{}, failure.ErrStale
	} else if err != nil {
		return podLabels{}, fmt.Errorf("reading pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return labelsOf(&live.Spec), nil
}

// eachConflict reports each conflict from both sides.
func (f findings) eachConflict(report func(pod, other *podcache.Pod, d difference)) {
	for label, pods := range f.mounts {
		for otherLabel, others := range f.mounts {
			for _, d := range differences(label, otherLabel) {
				for _, pod := range pods {
					for _, other := range others {
						report(pod, other, d)
					}
				}
			}
		}
	}
}

func (c *Controller) count(counts gauges.Counts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, found := range c.volumes {
		found.eachConflict(func(pod, other *podcache.Pod, d difference) {
			counts.Inc(conflictGauge, d.property, pod.Namespace, pod.Name, d.value, other.Namespace, other.Name, d.otherValue)
		})
	}
}
