package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// ReeveUser is the user that the shipped roles are bound to.
const ReeveUser = "reeve-controller-manager"

// Roles is one of the shipped ways to bind the controllers' write roles.
type Roles string

// The folders under build/manifests/rbac.
const (
	// NoRoles leaves the cluster with its bootstrap roles.
	NoRoles         Roles = ""
	SingleIdentity  Roles = "single-identity"
	ServiceAccounts Roles = "service-accounts"
	// These two add stock's own roles for the built-in controllers, and imply the above.
	BuiltinSingleIdentity  Roles = "builtin/single-identity"
	BuiltinServiceAccounts Roles = "builtin/service-accounts"
)

// BuildReeve builds the daemon into dir and returns its path.
func BuildReeve(ctx context.Context, dir string, buildFlags ...string) (string, error) {
	return Build(ctx, dir, "./cmd/reeve-controller-manager", buildFlags...)
}

// Build builds one of the repository's programs into dir and returns its path.
func Build(ctx context.Context, dir, pkg string, buildFlags ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, filepath.Base(pkg))
	args := append([]string{"-C", root, "build", "-o", program}, buildFlags...)
	_, err = output(exec.CommandContext(ctx, "go", append(args, pkg)...))
	return program, err
}

// InstallRoles applies the shipped roles as the manual says, and waits until they hold.
func (c *Cluster) InstallRoles(ctx context.Context, roles Roles) error {
	if roles == NoRoles {
		return nil
	}
	probe := authorizationv1.ResourceAttributes{Verb: "watch", Group: "policy", Resource: "poddisruptionbudgets"}
	if implied, builtin := strings.CutPrefix(string(roles), "builtin/"); builtin {
		if err := c.InstallRoles(ctx, Roles(implied)); err != nil {
			return err
		}
		probe = authorizationv1.ResourceAttributes{Verb: "watch", Resource: "serviceaccounts", Name: "default"}
	}
	if _, err := c.Kubectl(ctx, "", "apply", "-k", filepath.Join("build", "manifests", "rbac", string(roles))); err != nil {
		return err
	}
	return c.AwaitAllowed(ctx, ReeveUser, probe)
}

// Allowed asks the authorizer whether user may do this.
func (c *Cluster) Allowed(ctx context.Context, user string, action authorizationv1.ResourceAttributes) (bool, error) {
	review, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &action},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

// AwaitAllowed waits until the authorizer, which has a cache of its own, lets user do this.
func (c *Cluster) AwaitAllowed(ctx context.Context, user string, action authorizationv1.ResourceAttributes) error {
	return Await(ctx, startTimeout, func(ctx context.Context) error {
		allowed, err := c.Allowed(ctx, user, action)
		if err == nil && !allowed {
			return fmt.Errorf("%s may not %s %s", user, action.Verb, action.Resource)
		}
		return err
	})
}

// Endpoint is a daemon's HTTPS port.
type Endpoint struct {
	// URL has no path.
	URL   string
	admin *http.Client
}

// DaemonFlags returns the flags with which a daemon reaches server under the
// shipped roles, and serves on loopback with a certificate of the cluster's.
func (c *Cluster) DaemonFlags(ctx context.Context, server string) ([]string, Endpoint, error) {
	return c.flagsAs(ctx, server, ReeveUser)
}

func (c *Cluster) flagsAs(ctx context.Context, server, user string) ([]string, Endpoint, error) {
	kubeconfig, err := c.WriteKubeconfig(server, user)
	if err != nil {
		return nil, Endpoint{}, err
	}
	port, err := FreePort(ctx)
	if err != nil {
		return nil, Endpoint{}, err
	}
	admin, err := rest.HTTPClientFor(c.Config)
	return []string{
		"--kubeconfig=" + kubeconfig, "--authentication-kubeconfig=" + kubeconfig, "--authorization-kubeconfig=" + kubeconfig,
		"--bind-address=" + loopback, "--secure-port=" + port,
		"--tls-cert-file=" + c.ServingCertFile(), "--tls-private-key-file=" + c.ServingKeyFile(),
	}, Endpoint{URL: "https://" + net.JoinHostPort(loopback, port), admin: admin}, err
}

// Reeve is a running daemon.
type Reeve struct {
	*Process
	Endpoint
}

// Undeclared is a flag for StartReeve that leaves the daemon to find stock by itself.
const Undeclared = "--stock-controllers"

// StartReeve starts program against server, which is URL or a proxy's. It does not wait. Unless
// the flags say otherwise, the daemon is told that stock has let go, and so need not probe.
func (c *Cluster) StartReeve(ctx context.Context, program, server string, flags ...string) (*Reeve, error) {
	return c.StartReeveWith(ctx, nil, program, server, flags...)
}

// StartReeveWith is StartReeve with environment variables, as NAME=value.
func (c *Cluster) StartReeveWith(ctx context.Context, variables []string, program, server string, flags ...string) (*Reeve, error) {
	common, endpoint, err := c.DaemonFlags(ctx, server)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, Undeclared) }) {
		common = append(common, StockHasLetGo)
	}
	process, err := c.StartProcessWith(variables, program, slices.DeleteFunc(append(common, flags...), func(flag string) bool { return flag == Undeclared })...)
	return &Reeve{Process: process, Endpoint: endpoint}, err
}

// Get requests path as the administrator.
func (e Endpoint) Get(ctx context.Context, path string) (code int, body string, err error) {
	return e.GetAs(ctx, e.admin, path)
}

// GetAs requests path with the given client's credentials.
func (e Endpoint) GetAs(ctx context.Context, client *http.Client, path string) (code int, body string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL+path, nil)
	if err != nil {
		return 0, "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(content), err
}

// CheckReady returns an error unless /readyz passes.
func (e Endpoint) CheckReady(ctx context.Context) error {
	code, body, err := e.Get(ctx, "/readyz")
	if err == nil && code != http.StatusOK {
		return fmt.Errorf("/readyz answered %d: %s", code, body)
	}
	return err
}

// ControllerStatus is an entry of /controllers.
type ControllerStatus struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Reason string `json:"reason"`
}

// Controllers reads /controllers.
func (e Endpoint) Controllers(ctx context.Context) ([]ControllerStatus, error) {
	code, body, err := e.Get(ctx, "/controllers")
	if err != nil {
		return nil, err
	} else if code != http.StatusOK {
		return nil, fmt.Errorf("/controllers answered %d: %s", code, body)
	}
	var reply struct {
		Controllers []ControllerStatus `json:"controllers"`
	}
	err = json.Unmarshal([]byte(body), &reply)
	return reply.Controllers, err
}

// CheckState returns an error unless controller is in state, for a reason that contains reason.
func (e Endpoint) CheckState(ctx context.Context, controller, state, reason string) error {
	statuses, err := e.Controllers(ctx)
	if err != nil {
		return err
	}
	for _, status := range statuses {
		if status.Name == controller && status.State == state && strings.Contains(status.Reason, reason) {
			return nil
		}
	}
	return fmt.Errorf("want %s %s (%q), have %+v", controller, state, reason, statuses)
}
