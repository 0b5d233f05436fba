package clusterwide

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// password is in the tests' Secrets, where it is also a bootstrap token's secret.
const password = "hunter2hunter2hu"

// credential matches the password, a token, a key or a certificate, plain or in base64, a signature in cluster-info,
// and any body that client-go logs, in which a dump of protobuf would break those up.
var credential = regexp.MustCompile(`hunter2|aHVudGVy|eyJhbGci|ZXlKaGJH|-----BEGIN|LS0tLS1CRUdJ|(Request|Response) Body`)

// keyFiles are copies of the cluster's.
type keyFiles struct{ cert, key, accountKey string }

func TestCredentials(t *testing.T) {
	dir := t.TempDir()
	files := keyFiles{filepath.Join(dir, "ca.crt"), filepath.Join(dir, "ca.key"), filepath.Join(dir, "sa.key")}
	files.write(t, read(t, env.CAFile()), read(t, env.CAKeyFile()), read(t, env.AccountKeyFile()))
	daemon := start(t, &env, append(slices.Clone(ungated), "garbagecollector"), append(files.flags(), "-v=10", "--vmodule=request=10")...)

	t.Run("a legacy token authenticates", func(t *testing.T) { testLegacyToken(env.NewSpace(t)) })
	t.Run("a certificate authenticates", func(t *testing.T) {
		key := harness.Try(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))).Must(t)
		config := rest.AnonymousClientConfig(env.Config)
		config.CertData, config.KeyData = issueCertificate(env.NewSpace(t)), pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: key})
		if user := harness.Try(whoIs(t.Context(), config)).Must(t); user != objects.Kubelet.CommonName {
			t.Errorf("It is %s", user)
		}
	})
	// Only conda-forge's control plane, which is the default, comes with kubeadm.
	if !newerRelease && os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Run("kubeadm discovers the cluster", testDiscovery)
	}
	t.Run("keys follow their files", func(t *testing.T) { testRotation(t, daemon, files) })

	shown := map[string]string{"the log": daemon.Log(), "an event": harness.Try(env.Kubectl(t.Context(), "", "get", "events,leases", "-A", "-o", "yaml")).Must(t)}
	for _, path := range []string{"/controllers", "/metrics", "/debug/pprof/goroutine?debug=1"} {
		code, body, err := daemon.Get(t.Context(), path)
		if shown[path] = body; err != nil || code != http.StatusOK {
			t.Errorf("%s gives %d (%v)", path, code, err)
		}
	}
	for where, text := range shown {
		wantNoCredential(t, where, text)
		for _, file := range []string{env.CAKeyFile(), env.AccountKeyFile()} {
			if strings.Contains(text, strings.Split(string(read(t, file)), "\n")[1]) {
				t.Errorf("%s has part of %s", where, file)
			}
		}
	}
}

func wantNoCredential(t *testing.T, where, text string) {
	t.Helper()
	if at := credential.FindStringIndex(text); at != nil {
		t.Errorf("%s has a credential: %.300s", where, text[max(0, at[0]-150):])
	}
}

func read(tb testing.TB, file string) []byte {
	tb.Helper()
	return harness.Try(os.ReadFile(file)).Must(tb)
}

func (f keyFiles) flags() []string {
	return []string{"--cluster-signing-cert-file=" + f.cert, "--cluster-signing-key-file=" + f.key, "--service-account-private-key-file=" + f.accountKey}
}

func (f keyFiles) write(tb testing.TB, cert, key, accountKey []byte) {
	tb.Helper()
	for file, content := range map[string][]byte{f.cert: cert, f.key: key, f.accountKey: accountKey} {
		harness.Must(tb, os.WriteFile(file, content, 0o600))
	}
}

func whoIs(ctx context.Context, config *rest.Config) (string, error) {
	review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	return review.Status.UserInfo.Username, err
}

func awaitData(s harness.Space, object, field string) []byte {
	s.T.Helper()
	return harness.Try(base64.StdEncoding.DecodeString(awaitField(s, object, field))).Must(s.T)
}

func issueCertificate(s harness.Space) []byte {
	s.T.Helper()
	s.Create(csrKind+"/"+s.Name, objects.ClientCSR(kubeletClient))
	return awaitData(s, csrKind+"/"+s.Name, "{.status.certificate}")
}

// issueToken applies the Secret, so that an annotation repeats its data.
func issueToken(s harness.Space) []byte {
	s.T.Helper()
	s.Create("ServiceAccount/app", "{}")
	s.Run(`{"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token", "stringData": {"more": "`+password+`"},
		"metadata": {"name": "app", "annotations": {"kubernetes.io/service-account.name": "app"}}}`, "apply", "-f", "-")
	return awaitData(s, "Secret/app", "{.data.token}")
}

func testLegacyToken(s harness.Space) {
	// One that cannot be filled in delays no other.
	s.Create("ServiceAccount/fixed", "{}")
	s.Create("Secret/fixed", strings.Replace(objects.TokenSecret("fixed", "more: "+password), "{", "{immutable: true, ", 1))
	config := &rest.Config{Host: s.URL(), BearerToken: string(issueToken(s))}
	config.CAData = awaitData(s, "Secret/app", `{.data.ca\.crt}`)
	harness.Eventually(s.T, func(ctx context.Context) error {
		user, err := whoIs(ctx, config)
		if err == nil && user != "system:serviceaccount:"+s.Name+":app" {
			return fmt.Errorf("it is %s", user)
		}
		return err
	})
	s.Delete("Secret/fixed")
	s.Delete("ServiceAccount/app")
	s.AwaitEvent("Secret/app", "Warning", "ServiceAccountNotFound", `"app" does not exist`)
	if _, err := s.Client.CoreV1().Secrets(s.Name).Get(s.T.Context(), "app", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		s.T.Errorf("The Secret outlives its account (%v)", err)
	}
}

// testDiscovery runs a phase of kubeadm join that begins with discovery, and then ends for want of kubeadm's own ConfigMap.
func testDiscovery(t *testing.T) {
	t.Helper()
	s, id, ca := env.NewSpace(t), rand.String(6), read(t, env.CAFile())
	s.Patch(clusterInfo, fmt.Sprintf("data: {kubeconfig: %q}", fmt.Sprintf(`{apiVersion: v1, kind: Config, clusters: [{name: "", cluster: {server: %q, certificate-authority-data: %s}}]}`,
		s.URL(), base64.StdEncoding.EncodeToString(ca))))
	s.Create("Secret/kube-system/bootstrap-token-"+id, objects.BootstrapToken(id, password, ""))
	defer s.Delete("Secret/kube-system/bootstrap-token-" + id)
	awaitField(s, clusterInfo, "{.data.jws-kubeconfig-"+id+"}")
	pin := sha256.Sum256(harness.Try(certutil.ParseCertsPEM(ca)).Must(t)[0].RawSubjectPublicKeyInfo)

	for secret, want := range map[string]string{password: "signature and contents are valid and TLS certificate validates", "0123456789abcdef": "failed to verify JWS signature"} {
		dir := t.TempDir()
		config := filepath.Join(dir, "join.yaml")
		harness.Must(t, os.WriteFile(config, fmt.Appendf(nil, `apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery: {bootstrapToken: {apiServerEndpoint: %q, token: %s.%s, caCertHashes: ["sha256:%x"]}}
nodeRegistration: {name: new, criSocket: "unix://%s/none.sock"}
controlPlane: {localAPIEndpoint: {advertiseAddress: 192.0.2.1}, certificateKey: "%064d"}
timeouts: {discovery: 30s, kubernetesAPICall: 1ms}
`, strings.TrimPrefix(s.URL(), "https://"), id, secret, pin, dir, 0), 0o600))
		kubeadm := exec.CommandContext(t.Context(), filepath.Join(env.Programs, "kubeadm"), "join", "phase", "control-plane-prepare", "download-certs", "-v=1", "--config="+config)
		kubeadm.Env = []string{"HOME=" + dir}
		if output, _ := kubeadm.CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("With the secret %s, kubeadm does not say %q:\n%s", secret, want, output)
		}
	}
}

func testRotation(t *testing.T, daemon *harness.Daemon, files keyFiles) {
	t.Helper()
	signers := func() (issuer, tokenHeader string) {
		s := env.NewSpace(t)
		tokenHeader, _, _ = strings.Cut(string(issueToken(s)), ".")
		return harness.Try(certutil.ParseCertsPEM(issueCertificate(s))).Must(t)[0].Issuer.CommonName, tokenHeader
	}
	oldIssuer, oldHeader := signers()
	key := harness.Try(keyutil.MakeEllipticPrivateKeyPEM()).Must(t)
	next := harness.Try(certutil.NewSelfSignedCACert(certutil.Config{CommonName: "next"}, harness.Try(keyutil.ParsePrivateKeyPEM(key)).Must(t).(crypto.Signer))).Must(t)
	cert, oldKey := harness.Try(certutil.EncodeCertificates(next)).Must(t), read(t, files.key)
	half := func(content []byte) []byte { return content[:len(content)/2] }

	for state, contents := range map[string][3][]byte{
		"empty": {}, "half written": {half(cert), half(key), half(key)}, "a new certificate and the old key": {cert, oldKey, nil},
	} {
		files.write(t, contents[0], contents[1], contents[2])
		if issuer, header := signers(); issuer != oldIssuer || header != oldHeader {
			t.Errorf("With files that are %s, %s signs, and tokens begin with %s", state, issuer, header)
		}
	}
	files.write(t, cert, key, key)
	if issuer, header := signers(); issuer != "next" || header == oldHeader {
		t.Errorf("With new files, %s signs, and tokens begin with %s", issuer, header)
	}
	_, metrics, err := daemon.Get(t.Context(), "/metrics")
	if series := fmt.Sprintf("reeve_credential_expiration_timestamp_seconds{credential=%q} %g", kubeletClient, float64(next.NotAfter.Unix())); !strings.Contains(metrics, series) {
		t.Errorf("/metrics lacks %s (%v)", series, err)
	}
}

func TestABadKeyFailsOnlyItsController(t *testing.T) {
	dir := t.TempDir()
	files := keyFiles{filepath.Join(dir, "ca.crt"), filepath.Join(dir, "ca.key"), filepath.Join(dir, "sa.key")}
	daemon := env.Start(t, append(files.flags(), "--use-service-account-credentials", "--controllers=csrsigning,serviceaccount-token,csrapproving")...)
	daemon.AwaitState(t, signer, "failing", files.key)
	daemon.AwaitState(t, tokenController, "failing", files.accountKey)
	daemon.AwaitState(t, "certificatesigningrequest-approving-controller", "running", "")
	files.write(t, read(t, env.CAFile()), read(t, env.CAKeyFile()), read(t, env.AccountKeyFile()))
	daemon.AwaitAll(t, "running", "")
}

func TestAShadowSignsNothing(t *testing.T) {
	s, id := env.NewSpace(t), rand.String(6)
	s.Create(csrKind+"/"+s.Name, objects.ClientCSR(anyClient))
	s.Patch(csrKind+"/"+s.Name, "status: {conditions: [{type: Approved, status: 'True'}]}", "approval")
	s.Create("ServiceAccount/app", "{}")
	s.Create("Secret/app", objects.TokenSecret("app", "more: "+password))
	s.Create("Secret/kube-system/bootstrap-token-"+id, objects.BootstrapToken(id, password, ""))

	// It would fail if it opened these.
	absent := filepath.Join(t.TempDir(), "absent")
	shadow := env.StartShadow(t, env.Cluster, ungated, append(keyFiles{absent, absent, absent}.flags(), "--shadow-settle=1s", "-v=10")...)
	shadow.AwaitText(t, "would sign certificatesigningrequests "+s.Name)
	shadow.AwaitText(t, "would fill in secrets "+s.Name+"/app")
	shadow.AwaitText(t, "data.jws-kubeconfig-"+id+": (unset) -> (hidden)")
	shadow.Conclude(t)
	wantNoCredential(t, "The shadow's output", shadow.Log())
	s.Want(csrKind+"/"+s.Name, "{.status.certificate}", "")
	s.Want("Secret/app", "{.data.token}", "")
	s.Delete("Secret/kube-system/bootstrap-token-" + id)
}
