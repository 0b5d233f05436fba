package inplace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func kubeadmFlags(t *testing.T, more ...string) []string {
	t.Helper()
	flags, _, err := env.KubeadmFlags(t.Context())
	harness.Must(t, err)
	return append(flags, more...)
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	harness.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func manifest(t *testing.T, program, flags []string) string {
	t.Helper()
	pod := cluster.StockMirrorPod("cp-1")
	pod.Spec.Containers[0].Command, pod.Spec.Containers[0].Args = program, flags
	return string(harness.Try(yaml.Marshal(pod)).Must(t))
}

// The flags that each launcher adds to kubeadm's are from public copies of its source. None of them was run.
func TestTryAcceptsEachLaunchersCommandLine(t *testing.T) {
	const path = "/usr/local/bin/kube-controller-manager"
	ranges := slices.Concat(cluster.PodRanges, []string{"--service-cluster-ip-range=10.96.0.0/16"})
	perSigner := []string{"--cluster-signing-cert-file=", "--cluster-signing-key-file="}
	for _, signer := range []string{"kube-apiserver-client", "kubelet-client", "kubelet-serving", "legacy-unknown"} {
		perSigner = append(
			perSigner,
			"--cluster-signing-"+signer+"-cert-file="+env.CAFile(),
			"--cluster-signing-"+signer+"-key-file="+env.CAKeyFile(),
		)
	}
	with := func(more ...string) []string { return kubeadmFlags(t, slices.Concat(ranges, more)...) }
	for launcher, text := range map[string]string{
		"kubeadm with an external CA": manifest(t, []string{"kube-controller-manager"},
			with(cluster.KubeadmControllers, "--cluster-signing-cert-file=", "--cluster-signing-key-file=")),
		"kOps": manifest(t, []string{"/go-runner"}, slices.Concat([]string{"--log-file=/var/log/kube-controller-manager.log", "--also-stdout", path},
			with("--attach-detach-reconcile-sync-period=1m0s", "--cloud-provider=external", "--configure-cloud-routes=false",
				"--enable-leader-migration=true", "--feature-gates=InTreePluginAWSUnregister=true", "--v=2"))),
		"Talos": manifest(t, []string{path}, with("--use-service-account-credentials", "--configure-cloud-routes=false",
			"--controllers=*,tokencleaner", "--profiling=false", "--tls-min-version=VersionTLS13")),
		"RKE2": manifest(t, []string{"kube-controller-manager"}, with(append(perSigner, "--permit-port-sharing=true",
			"--terminated-pod-gc-threshold=1000", "--controllers=*,tokencleaner,-service,-route,-cloud-node-lifecycle")...)),
		"a unit": "[Service]\r\nExecStart=" + path + " \\\r\n  " +
			strings.Join(with("--node_monitor_grace_period 40s", "--emulated-version=kube=1.34"), " \\\r\n  ") + "\r\nRestart=on-failure\r\n",
	} {
		t.Run(launcher, func(t *testing.T) {
			t.Parallel()
			want(
				t,
				0,
				[]string{env.Program, "try", "--shadow-for=0", file(t, text)},
				"",
				"Reeve accepts the command line",
				"--cluster-name is ignored",
				"It has the rights that it needs",
				"no work that Reeve refuses",
			)
		})
	}
}

func TestTryNamesWhatIsInTheWay(t *testing.T) {
	for flag, fault := range map[string]string{
		"--cloud-provider=aws":           "it must be empty or external",
		"--logging-format=bogus":         "would be refused: --logging-format",
		"--leader-elect-retry-period=1m": "--leader-elect-retry-period do not fit",
		"--tls-cert-file=" + env.CAFile() + " --tls-private-key-file=" + env.AccountKeyFile(): "--tls-private-key-file: tls: private key does not match",
		"--cluster-cidr=10.0.0.0/33 --allocate-node-cidrs":                                    "would be refused: --cluster-cidr",
		"--cluster-signing-key-file=" + env.AccountKeyFile():                                  "--cluster-signing-key-file: tls: private key does not match",
		"--service-account-private-key-file=" + file(t, "half a k"):                           "--service-account-private-key-file",
		"--use-service-account-credentials=false":                                             "deployment-controller, as system:kube-controller-manager, may not",
		"--controllers=*,node-repair-controller":                                              "node-repair-controller, as system:serviceaccount:kube-system:node-repair-controller, may not",
		"--leader-elect-resource-namespace=default --leader-elect-resource-name=other":        "the daemon, as system:kube-controller-manager, may not get leases",
	} {
		want(t, 1, []string{env.Program, "try", "-"}, strings.Join(kubeadmFlags(t, flag), " "), fault)
	}
}

func TestTryFindsWorkThatReeveRefuses(t *testing.T) {
	s, drivers := env.NewSpace(t), t.TempDir()
	harness.Must(t, os.Mkdir(filepath.Join(drivers, "example.com~disk"), 0o700))
	s.Create("StorageClass/local", "{provisioner: kubernetes.io/host-path}")
	defer s.Delete("StorageClass/local")
	s.Create("Node/flex", "status: {volumesInUse: [example.com/disk/a]}")
	defer s.Delete("Node/flex")
	want(t, 1, []string{env.Program, "try", "-"}, strings.Join(kubeadmFlags(t, "--flex-volume-plugin-dir="+drivers), " "),
		"--flex-volume-plugin-dir is ignored", `holds the drivers ["example.com~disk"]`,
		`StorageClass ["local"] has the provisioner`, `nor detach ["example.com/disk/a on flex"]`, "would leave undone")
}

func TestARefusalIsOneLine(t *testing.T) {
	program := harness.Try(env.InPlace(env.Program)).Must(t)
	migration := file(t, "controllerLeaders: [{name: route}, {name: nodeipam}]")
	for flag, fault := range map[string]string{
		"--cloud-provider=gce":                           "it must be empty or external",
		"--controllers=*,jobs":                           `unknown controller "jobs"`,
		"--feature-gates=CoordinatedLeaderElection=true": "which Reeve does not have",
		"--feature-gates=DRAWorkloadResourceClaims=true": "add DRAWorkloadResourceClaims=false",
		"--feature-gates=AllAlpha=true":                  "add WorkloadWithJob=false",
		"--feature-gates=Unknown":                        "NAME=true or NAME=false",
		"--emulated-version=latest":                      "must be a release of Kubernetes",
		"--leader-migration-config=" + migration:         "it moves nodeipam to another Lease",
		"--enable-hostpath-provisioner":                  "--enable-hostpath-provisioner",
		"--stock-controllers=*":                          "unknown flag",
		"--kubeconfig=":                                  "--kubeconfig is needed outside a pod", // and $KUBECONFIG is set
	} {
		output := want(t, 1, slices.Concat([]string{program}, kubeadmFlags(t, flag)), "", fault)
		// The race detector's build announces itself.
		if strings.Count(output, "\n")-strings.Count(output, "Data race detection") != 1 {
			t.Errorf("%s gives more than one line:\n%s", flag, output)
		}
	}
}
