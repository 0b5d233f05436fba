//go:build system

package system

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	plainAddress  = "127.0.0.1:8000"
	secureAddress = "127.0.0.1:8443"

	proxyObjects = `
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: traefik}, spec: {controller: traefik.io/ingress-controller}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public}, spec: {gatewayClassName: traefik, listeners: [{name: web, protocol: HTTP, port: 8000}]}}
`
)

// The manual's examples, with real Traefik in front and real servers behind.
func TestTraefikCarriesTraffic(t *testing.T) {
	harness.InstallCRDs(t, env.Cluster, harness.Try(env.ReeveCRDs()).Must(t), objects.GameServer.CRD(), harness.Try(env.GatewayCRDs(t.Context(), "*")).Must(t))
	harness.Try(env.StartStock("--controllers=deployment,replicaset,endpointslice", "--leader-elect=false")).Must(t)
	harness.Must(t, env.SimulateNodes(t.Context(), "node-1"))
	env.Start(t, "--use-service-account-credentials")
	s := env.NewSpace(t)
	s.Run("# The proxy's own objects."+proxyObjects, "apply", "-f", "-")
	traefik := harness.Try(env.StartProcess("env", "KUBECONFIG="+env.Kubeconfig, harness.Try(exec.LookPath("traefik")).Must(t),
		"--global.checknewversion=false", "--global.sendanonymoususage=false", "--log.level=INFO",
		"--entrypoints.web.address="+plainAddress, "--entrypoints.websecure.address="+secureAddress, "--entrypoints.websecure.http.tls=true",
		"--providers.kubernetesingress.ingressendpoint.ip=127.0.0.1", "--providers.kubernetesgateway=true")).Must(t)
	await := func(t *testing.T, check func(context.Context) error) {
		t.Helper()
		harness.Must(t, traefik.Await(t.Context(), "Traefik carries it", check))
	}

	t.Run("HTTP to a Plant", func(t *testing.T) {
		s.ApplyExample("plant.yaml")
		s.Run("", "wait", "plant/shop", "--for=condition=Ready", "--timeout=1m")
		serveIn(s, "operator.fhivemind.io/owner-name=shop", "80", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			_, _ = io.WriteString(w, "shop at "+req.URL.Path)
		}))
		await(t, func(ctx context.Context) error { return wantPage(ctx, "shop.example.com", "/cart", "shop at /cart") })
	})

	t.Run("WebSocket over TLS through an Ingress", func(t *testing.T) {
		config := createWildcardSecret(s)
		startGameServer(s, "gameserver-ingress.yaml", "match-1")
		await(t, func(ctx context.Context) error {
			return wantEcho(ctx, &tls.Dialer{Config: config}, secureAddress, "wss://match-1.play.example.com/lobby", "match-1 at /lobby: hello")
		})
	})

	t.Run("WebSocket through an HTTPRoute", func(t *testing.T) {
		startGameServer(s, "gameserver-httproute.yaml", "match-2")
		s.Await("GameServer/match-2", `{.metadata.labels.octops\.io/ingress-ready}`, "true")
		await(t, func(ctx context.Context) error {
			return wantEcho(ctx, &net.Dialer{}, plainAddress, "ws://play.example.com/match-2/lobby", "match-2 at /lobby: hello")
		})
	})
}

// serveIn serves at the address of each selected pod, as its container would.
func serveIn(s harness.Space, selector, port string, handler http.Handler) {
	s.T.Helper()
	for _, pod := range harness.Try(s.Client.CoreV1().Pods(s.Name).List(s.T.Context(), metav1.ListOptions{LabelSelector: selector})).Must(s.T).Items {
		listener := harness.Try(new(net.ListenConfig).Listen(s.T.Context(), "tcp", net.JoinHostPort(pod.Status.PodIP, port))).Must(s.T)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: harness.Timeout}}
		server.Start()
		s.T.Cleanup(server.Close)
	}
}

// startGameServer plays Agones' part.
func startGameServer(s harness.Space, example, name string) {
	s.T.Helper()
	s.ApplyExample(example)
	s.Run("", "run", name, "--image=game", "--labels=agones.dev/gameserver="+name)
	s.Run("", "wait", "pod/"+name, "--for=condition=Ready", "--timeout=1m")
	serveIn(s, "agones.dev/gameserver="+name, "8088", websocket.Handler(func(conn *websocket.Conn) {
		var message string
		if websocket.Message.Receive(conn, &message) == nil {
			_ = websocket.Message.Send(conn, fmt.Sprintf("%s at %s: %s", name, conn.Request().URL.Path, message))
		}
	}))
	s.Patch("GameServer/"+name, "status: {state: Ready, ports: [{name: default, port: 7101}]}")
}

// createWildcardSecret returns a configuration that trusts only that Secret's certificate.
func createWildcardSecret(s harness.Space) *tls.Config {
	s.T.Helper()
	cert, key, err := certutil.GenerateSelfSignedCertKey("*.play.example.com", nil, nil)
	harness.Must(s.T, err)
	s.Run("", "create", "secret", "generic", "play-wildcard", "--type=kubernetes.io/tls", "--from-literal=tls.crt="+string(cert), "--from-literal=tls.key="+string(key))
	return &tls.Config{ServerName: "match-1.play.example.com", RootCAs: harness.Try(certutil.NewPoolFromBytes(cert)).Must(s.T)}
}

func wantPage(ctx context.Context, host, path, want string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+plainAddress+path, nil)
	if err != nil {
		return err
	}
	req.Host = host
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if err == nil && string(page) != want {
		return fmt.Errorf("%s: %s", resp.Status, page)
	}
	return err
}

type dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

func wantEcho(ctx context.Context, dialer dialer, address, url, want string) error {
	config, err := websocket.NewConfig(url, "http://game.example.com")
	if err != nil {
		return err
	}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = raw.Close() }()
	if err := raw.SetDeadline(time.Now().Add(10 * time.Second)); err != nil {
		return err
	}
	conn, err := websocket.NewClient(config, raw)
	if err != nil {
		return err
	}
	var answer string
	if err := errors.Join(websocket.Message.Send(conn, "hello"), websocket.Message.Receive(conn, &answer)); err != nil || answer != want {
		return fmt.Errorf("the answer is %q: %w", answer, err)
	}
	return nil
}
