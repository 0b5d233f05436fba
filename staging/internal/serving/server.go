package serving

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/server/mux"
	managerapp "k8s.io/controller-manager/app"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/expiry"
	"github.com/reeve-k8s/reeve/staging/status"
)

const (
	authRetry       = time.Second
	shutdownTimeout = time.Second
)

// Daemon is what the endpoint reports on.
type Daemon interface {
	// Ready returns nil once this replica could lead.
	Ready() error
	// Live returns an error if only a restart can mend the daemon.
	Live() error
	// HealthChecks are the parts of Live: the election, and each controller that is turned on.
	HealthChecks() []healthz.HealthChecker
	Controllers() []status.Controller
}

// Server is an open port.
type Server struct {
	options   *Options
	secure    *server.SecureServingInfo
	protected atomic.Pointer[http.Handler] // nil until authentication is set up
}

// Start serves until ctx ends, and returns a channel that is closed once the
// port is. Health paths answer at once. Other paths are refused until
// authentication is set up, which needs the API server.
func (s *Server) Start(ctx context.Context, daemon Daemon) (<-chan struct{}, error) {
	open := mux.NewPathRecorderMux("health")
	live := healthz.NamedCheck("progress", func(*http.Request) error { return daemon.Live() })
	healthz.InstallHandler(open, append(daemon.HealthChecks(), healthz.PingHealthz)...)
	healthz.InstallLivezHandler(open, healthz.PingHealthz, live)
	healthz.InstallReadyzHandler(open, healthz.NamedCheck("caches", func(*http.Request) error { return daemon.Ready() }))
	open.NotFoundHandler(http.HandlerFunc(s.serveProtected))

	_, closed, err := s.secure.Serve(open, shutdownTimeout, ctx.Done())
	if err != nil {
		return nil, fmt.Errorf("secure serving: %w", err)
	}
	// Nobody can verify a self-signed certificate, so its end changes nothing.
	if s.options.secure.ServerCert.GeneratedCert == nil {
		expiry.Track("serving", func() ([]byte, error) {
			certificate, _ := s.secure.Cert.CurrentCertKeyContent()
			return certificate, nil
		})
	}
	go s.protect(ctx, daemon)
	return closed, nil
}

func (s *Server) serveProtected(w http.ResponseWriter, req *http.Request) {
	handler := s.protected.Load()
	if handler == nil {
		http.Error(w, "authentication is not set up yet: waiting for the API server", http.StatusServiceUnavailable)
		return
	}
	(*handler).ServeHTTP(w, req)
}

// protect sets up authentication and authorization, for as long as that takes.
func (s *Server) protect(ctx context.Context, daemon Daemon) {
	routes := s.options.pages(daemon)
	logged := ""
	// The only error is that ctx has ended.
	_ = wait.PollUntilContextCancel(ctx, authRetry, true, func(ctx context.Context) (bool, error) {
		handler, err := s.withAuth(ctx, routes)
		if err == nil {
			s.protected.Store(&handler)
		} else if err.Error() != logged {
			logged = err.Error()
			klog.FromContext(ctx).Error(err, "Serving health paths only, until authentication can be set up")
		}
		return err == nil, nil
	})
}

func (s *Server) withAuth(ctx context.Context, routes http.Handler) (http.Handler, error) {
	var (
		authentication server.AuthenticationInfo
		authorization  server.AuthorizationInfo
		trust          server.SecureServingInfo
	)
	if err := s.options.authentication.ApplyTo(&authentication, &trust, nil); err != nil {
		return nil, err
	}
	if err := s.options.authorization.ApplyTo(&authorization); err != nil {
		return nil, err
	}
	// Serve would have run these, had they existed then. They follow the client CAs as they rotate.
	if authorities, ok := trust.ClientCA.(dynamiccertificates.ControllerRunner); ok {
		if err := authorities.RunOnce(ctx); err != nil {
			return nil, err
		}
		go authorities.Run(ctx, 1)
	}
	return managerapp.BuildHandlerChain(routes, &authorization, &authentication), nil
}
