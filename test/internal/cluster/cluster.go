// Package cluster runs a throw-away Kubernetes control plane on loopback, for
// the tests, the demo and the sandbox.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 2 * time.Minute
)

// Root returns the top folder of the repository.
var Root = sync.OnceValues(func() (string, error) {
	return output(exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}"))
})

// Cluster is etcd and an API server with RBAC on. It has no controllers and no
// nodes until they are started.
type Cluster struct {
	// Dir holds the data, the credentials and each process's log.
	Dir string
	// Programs is the folder that holds kubectl and the control plane.
	Programs string
	// Kubeconfig, Config and the clients are the administrator's.
	Kubeconfig string
	Config     *rest.Config
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface

	root             string
	authority        *authority
	etcdURL, apiPort string
	etcd, apiServer  *Process
	// moreGates and moreAPIs add to the API server's flags.
	moreGates, moreAPIs string
	disabledPlugins     string
	// podAddresses counts those that simulated nodes have given out.
	podAddresses atomic.Uint32

	mu        sync.Mutex
	processes []*Process
}

// Start returns a cluster that is ready for requests. The caller must Stop it.
func Start(ctx context.Context) (*Cluster, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	script := exec.CommandContext(ctx, filepath.Join(root, "hack", "control-plane.sh"))
	script.Stderr = os.Stderr
	// Pods are also made with no manager to give a namespace its default account.
	c := &Cluster{root: root, disabledPlugins: "ServiceAccount"}
	if c.Programs, err = output(script); err != nil {
		return nil, err
	}
	if c.Dir, err = os.MkdirTemp("", "reeve-cluster-"); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{c.writeFiles, c.StartEtcd, c.StartAPIServer} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, c.Stop())
		}
	}
	return c, nil
}

// Stop ends every process that the cluster started, and removes its files.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range slices.Backward(c.processes) {
		process.Kill()
	}
	return os.RemoveAll(c.Dir)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// URL is the API server's address.
func (c *Cluster) URL() string { return "https://" + net.JoinHostPort(loopback, c.apiPort) }

func (c *Cluster) writeFiles(ctx context.Context) error {
	etcdPort, err := FreePort(ctx)
	if err != nil {
		return err
	}
	c.etcdURL = "http://" + net.JoinHostPort(loopback, etcdPort)
	if c.apiPort, err = FreePort(ctx); err != nil {
		return err
	}
	if c.authority, err = newAuthority(c.Dir); err != nil {
		return err
	}
	if err := os.WriteFile(c.path("audit-policy.yaml"), []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	if c.Kubeconfig, err = c.WriteKubeconfig(c.URL(), "admin", "system:masters"); err != nil {
		return err
	}
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Config.WarningHandlerWithContext = rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Dynamic, err = dynamic.NewForConfig(c.Config)
	return err
}

// APIServer returns its process.
func (c *Cluster) APIServer() *Process { return c.apiServer }

// EtcdURL is where etcd serves, without authentication.
func (c *Cluster) EtcdURL() string { return c.etcdURL }

// StopEtcd lets etcd save its data, which it does not sync, and end.
func (c *Cluster) StopEtcd() error {
	defer c.etcd.ExitCode()
	return c.etcd.Signal(syscall.SIGTERM)
}

// StartEtcd starts etcd, at the same address and on the same data each time. It does not wait.
func (c *Cluster) StartEtcd(context.Context) (err error) {
	c.etcd, err = c.StartProcess(filepath.Join(c.Programs, "etcd"),
		"--data-dir="+c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+c.etcdURL, "--advertise-client-urls="+c.etcdURL, "--listen-peer-urls=http://"+loopback+":0")
	return err
}

// StartAPIServer starts the API server, at the same address and on the same
// data each time, and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	var err error
	c.apiServer, err = c.StartProcess(filepath.Join(c.Programs, "kube-apiserver"),
		"--etcd-servers="+c.etcdURL,
		"--bind-address="+loopback, "--secure-port="+c.apiPort,
		// Endpoints cannot hold a loopback address.
		"--advertise-address="+loopback, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112",
		"--authorization-mode=Node,RBAC", "--allow-privileged",
		"--feature-gates=HPAScaleToZero=true"+c.moreGates, // it is on by default from 1.37
		"--runtime-config="+c.moreAPIs,
		"--client-ca-file="+c.CAFile(),
		// As on kubeadm's clusters. Without it, delegated authentication logs errors.
		"--requestheader-client-ca-file="+c.path(frontProxyCAFile), "--requestheader-username-headers=X-Remote-User",
		"--tls-cert-file="+c.ServingCertFile(), "--tls-private-key-file="+c.ServingKeyFile(),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path(accountKeyFile), "--service-account-signing-key-file="+c.path(accountKeyFile),
		"--disable-admission-plugins="+c.disabledPlugins,
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--audit-policy-file="+c.path("audit-policy.yaml"), "--audit-log-path="+c.path(auditLogFile), "--audit-log-maxsize=10000")
	if err != nil {
		return err
	}
	return c.apiServer.Await(ctx, "the API server is ready", func(ctx context.Context) error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// PodGroupGate is the flag with which stock runs its controller of PodGroups.
const PodGroupGate = "--feature-gates=GenericWorkload=true"

// ServePodGroups restarts the API server with them turned on, and reports whether its release has them.
func (c *Cluster) ServePodGroups(ctx context.Context) (bool, error) {
	if newest, err := c.AtLeast(37); !newest {
		return false, err
	}
	c.KillAPIServer()
	c.moreGates, c.moreAPIs = ",GenericWorkload=true", "scheduling.k8s.io/v1beta1=true"
	return true, c.StartAPIServer(ctx)
}

// StorageVersionGate is the flag with which stock collects StorageVersions.
const StorageVersionGate = "--feature-gates=StorageVersionAPI=true"

// ServeStorageVersions restarts the API server with that alpha API turned on too, unless it is on.
func (c *Cluster) ServeStorageVersions(ctx context.Context) error {
	const gate = ",StorageVersionAPI=true"
	if strings.Contains(c.moreGates, gate) {
		return nil
	}
	c.KillAPIServer()
	c.moreGates += gate
	c.moreAPIs = strings.TrimPrefix(c.moreAPIs+",internal.apiserver.k8s.io/v1alpha1=true", ",")
	return c.StartAPIServer(ctx)
}

// AdmitServiceAccounts restarts the API server so that, as on a real cluster, each pod needs an account and gets its token.
func (c *Cluster) AdmitServiceAccounts(ctx context.Context) error {
	c.KillAPIServer()
	c.disabledPlugins = ""
	return c.StartAPIServer(ctx)
}

// KillAPIServer ends the API server at once, and leaves etcd running.
func (c *Cluster) KillAPIServer() { c.apiServer.Kill() }

// Kubectl runs kubectl as the administrator, from the top of the repository,
// and returns what it printed.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(c.Programs, "kubectl"), args...)
	cmd.Dir, cmd.Stdin = c.root, strings.NewReader(stdin)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"), "KUBERC=off")
	out, err := cmd.CombinedOutput()
	text := strings.TrimSpace(string(out))
	if err != nil {
		return text, fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, text)
	}
	return text, nil
}

// InstallCRDs applies CRDs, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, manifests string) error {
	if _, err := c.Kubectl(ctx, manifests, "apply", "--server-side", "-f", "-"); err != nil {
		return err
	}
	// kubectl wait fails, instead of waiting, on a CRD that has no conditions yet.
	return Await(ctx, startTimeout, func(ctx context.Context) error {
		_, err := c.Kubectl(ctx, manifests, "wait", "--for=condition=Established", "-f", "-")
		return err
	})
}

// FreePort returns a loopback port that was free a moment ago. It is below the
// range that the kernel hands to outgoing connections, any of which could take it.
func FreePort(ctx context.Context) (port string, err error) {
	const lowest, count, tries = 15000, 17000, 20
	for range tries {
		var listener net.Listener
		port = strconv.Itoa(lowest + rand.IntN(count))
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}

// Await polls check until it returns nil. On a timeout it returns check's last error.
func Await(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	var last error
	pollCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Long waits poll less, or tests that run side by side would starve the server that they wait for.
	pace := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.2, Cap: 250 * time.Millisecond, Steps: math.MaxInt}
	err := pace.DelayFunc().Until(pollCtx, true, true, func(pollCtx context.Context) (bool, error) {
		err := check(pollCtx)
		// A try that the deadline cut short says less than the one before.
		if last == nil || pollCtx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("not within %s: %w", timeout, cmp.Or(context.Cause(ctx), last, err))
	}
	return nil
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// AtLeast reports whether the API server is of a minor release of Kubernetes, or of a later one.
func (c *Cluster) AtLeast(minor uint) (bool, error) {
	info, err := c.Client.Discovery().ServerVersion()
	return err == nil && version.MustParse(info.GitVersion).AtLeast(version.MajorMinor(1, minor)), err
}
