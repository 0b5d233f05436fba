package cluster

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"
)

const (
	stockProgram = "kube-controller-manager"
	// InPlaceAgent begins the user agents of Reeve in stock's place.
	InPlaceAgent = stockProgram + "/reeve-"
	// KubeadmControllers is the list that kubeadm gives stock.
	KubeadmControllers = "--controllers=*,bootstrapsigner,tokencleaner"
)

// ShortLease spares a test most of the wait for a leader that does not release its Lease.
var ShortLease = []string{"--leader-elect-lease-duration=7s", "--leader-elect-renew-deadline=6s", "--leader-elect-retry-period=500ms"}

// Stock returns the path of the real kube-controller-manager.
func (c *Cluster) Stock() string { return filepath.Join(c.Programs, stockProgram) }

// InPlace returns a path under which Reeve's program takes stock's place.
func (c *Cluster) InPlace(program string) (string, error) {
	link := c.path(stockProgram)
	if err := os.Symlink(program, link); !errors.Is(err, fs.ErrExist) {
		return link, err
	}
	return link, nil
}

// KubeadmFlags are those that kubeadm gives stock, but for the controllers and the ranges, with a free port.
// Their identity has only the API server's bootstrap roles.
func (c *Cluster) KubeadmFlags(ctx context.Context) ([]string, Endpoint, error) {
	flags, endpoint, err := c.flagsAs(ctx, c.URL(), user.KubeControllerManager)
	return slices.Concat(flags, c.KeyFlags(), []string{
		"--client-ca-file=" + c.CAFile(), "--requestheader-client-ca-file=" + c.path(frontProxyCAFile),
		"--root-ca-file=" + c.CAFile(), "--cluster-name=kubernetes", "--leader-elect=true", "--use-service-account-credentials=true",
		"--flex-volume-plugin-dir=" + c.path("volume-plugins"), // or stock would create its default on the host
	}), endpoint, err
}

// StartManager starts the program at Stock or at InPlace with KubeadmFlags and more. It does not wait.
func (c *Cluster) StartManager(ctx context.Context, variables []string, program string, more ...string) (*Reeve, error) {
	flags, endpoint, err := c.KubeadmFlags(ctx)
	if err != nil {
		return nil, err
	}
	process, err := c.StartProcessWith(variables, program, append(flags, more...)...)
	return &Reeve{Process: process, Endpoint: endpoint}, err
}
