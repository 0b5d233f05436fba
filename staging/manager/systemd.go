package manager

import (
	"context"

	"github.com/coreos/go-systemd/v22/daemon"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

// notifySystemd reports that the daemon has started, and feeds the watchdog
// while it is live, until stop is called. Outside a unit it sends nothing.
//
// Started is not ready: an API server that is down at boot must not fail the unit.
func (m *manager) notifySystemd(ctx context.Context) (stop func()) {
	logger := klog.FromContext(ctx)
	notify := func(message string) {
		if _, err := daemon.SdNotify(false, message); err != nil {
			logger.Error(err, "Could not notify systemd", "message", message)
		}
	}
	notify(daemon.SdNotifyReady)
	context.AfterFunc(ctx, func() { notify(daemon.SdNotifyStopping) })

	feeding, stop := context.WithCancel(context.WithoutCancel(ctx))
	if timeout, err := daemon.SdWatchdogEnabled(false); err != nil {
		logger.Error(err, "Cannot feed systemd's watchdog")
	} else if timeout > 0 {
		go wait.UntilWithContext(feeding, func(context.Context) {
			if err := m.Live(); err != nil {
				logger.Error(err, "Not feeding systemd's watchdog")
			} else {
				notify(daemon.SdNotifyWatchdog)
			}
		}, timeout/4)
	}
	return stop
}
