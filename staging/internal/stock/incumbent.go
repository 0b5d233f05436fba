package stock

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
	"github.com/reeve-k8s/reeve/staging/status"
)

// Incumbent is the guard of a daemon in kube-controller-manager's place. It follows the Lease of one that
// runs beside it, which keeps its controllers for as long as it reports them there.
type Incumbent struct {
	lease     leaseWatch
	informers *informers.Set
	changes   *notify.Signal

	mu      sync.Mutex
	scope   *informers.Scope
	synced  bool
	report  status.Report
	updated time.Time
}

// NewIncumbent follows the named Lease in kube-system. It holds every controller until Run has looked.
func NewIncumbent(client kubernetes.Interface, set *informers.Set, changes *notify.Signal, lease string) *Incumbent {
	i := &Incumbent{informers: set, changes: changes}
	i.lease = leaseWatch{client: client, name: lease, observer: i}
	return i
}

// Run watches until ctx ends.
func (i *Incumbent) Run(ctx context.Context) {
	if err := i.informers.Maintain(ctx, func(scopeCtx context.Context, scope *informers.Scope) error {
		i.update(func() { i.scope, i.synced = scope, false })
		registration, err := i.lease.start(ctx, scope)
		if err != nil {
			return err
		}
		go func() {
			if cache.WaitFor(scopeCtx, "", registration.HasSyncedChecker()) {
				i.update(func() { i.synced = i.synced || i.scope == scope })
			}
		}()
		return nil
	}); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot look for another daemon, so all controllers wait")
	}
}

// Judge says whether a controller may run. inStock marks one that the incumbent's own guard is asked about.
func (i *Incumbent) Judge(controller string, inStock bool) Verdict {
	i.mu.Lock()
	defer i.mu.Unlock()
	lease := metav1.NamespaceSystem + "/" + i.lease.name
	if !i.synced || i.scope.Discarded() {
		hold := "looking for Lease " + lease
		if i.scope != nil {
			if err := i.scope.Err(); err != nil {
				return Verdict{Hold: hold + ": " + err.Error(), Failed: true}
			}
		}
		return Verdict{Hold: hold, Provisional: true}
	}
	taken := i.report.Runnable()
	if inStock {
		taken = i.report.Ran() // one that is starting will find this daemon, and wait
	}
	if slices.Contains(taken, controller) {
		return Verdict{Hold: fmt.Sprintf("the holder of Lease %s runs it: stop that daemon, or turn it off there", lease)}
	}
	return Verdict{}
}

// Updated returns when there last was news. The verdicts have stood since then.
func (i *Incumbent) Updated() time.Time {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.updated
}

func (i *Incumbent) update(change func()) {
	i.mu.Lock()
	change()
	i.updated = time.Now()
	i.mu.Unlock()
	i.changes.Broadcast()
}

// leaseLive keeps the report of a Lease that was released, since a standby is about to take it.
func (i *Incumbent) leaseLive(lease *coordinationv1.Lease) {
	i.report, _ = status.FromLease(lease) // a holder that publishes none is no daemon of ours
}

func (i *Incumbent) leaseLapsed() { i.report = status.Report{} }

func (*Incumbent) leaseAbandoned(bool) {}
