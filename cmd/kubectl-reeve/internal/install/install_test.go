package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

func TestEveryShippedObjectBelongsToSomebody(t *testing.T) {
	crds, err := read(
		"crds/midonet.org_translations.yaml",
		"crds/operator.fhivemind.io_plants.yaml",
		"crds/reeve.dev_noderepairs.yaml",
	)
	if err != nil {
		t.Fatal(err)
	}
	roles, err := kustomize(
		"rbac/single-identity",
		"rbac/service-accounts",
		"rbac/builtin/single-identity",
		"rbac/builtin/service-accounts",
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range slices.Concat(crds, roles) {
		if len(neededBy(controllers.All(), []*Object{obj})) == 0 {
			t.Errorf("%s %s has no label of a controller, so it is never printed", obj.GetKind(), obj.GetName())
		}
	}
}

func stockPod(node, flags string) managers.StockPod {
	host := func(name, path string) corev1.Volume {
		return corev1.Volume{
			Name:         name,
			VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}},
		}
	}
	return managers.StockPod{Pod: stockpod.Pod{Node: node, Command: strings.Fields(flags)}, Spec: corev1.PodSpec{
		Volumes: []corev1.Volume{host("pki", "/srv/pki"), host("etc", "/etc"), host("near", "/wrong")},
		Containers: []corev1.Container{
			{
				VolumeMounts: []corev1.VolumeMount{
					{Name: "pki", MountPath: "/etc/pki/"},
					{Name: "etc", MountPath: "/etc"},
					{Name: "near", MountPath: "/etc/pki/ca"},
				},
			},
		},
	}}
}

func newDaemon(list string, more ...string) Daemon {
	set, _ := controllers.Choose([]string{list})
	return Daemon{Controllers: strings.Split(list, ","), Set: set, More: more}
}

func TestFromStock(t *testing.T) {
	const cidrs = "--allocate-node-cidrs --cluster-cidr=10.0.0.0/8 "
	// Stock has these off unless it has their keys, or names them.
	const optional = ",-certificatesigningrequest-signing-controller,-serviceaccount-token-controller,-bootstrap-signer-controller,-token-cleaner-controller"
	const keys = "--cluster-signing-cert-file=ca.crt --cluster-signing-key-file=ca.key --service-account-private-key-file=sa.key"
	for _, test := range []struct {
		controllers, first, second string
		// own is given after --, and taken is what a Reeve has published.
		own, taken string
		want       string
	}{
		{controllers: "builtin", first: "--node-monitor-period=5s --kubeconfig=a --secure-port=1 --leader-elect=false", second: "--kubeconfig=b", want: "builtin,-node-ipam-controller" + optional},
		{controllers: "builtin", first: "--controllers=*,bootstrapsigner,tokencleaner " + keys, want: "builtin,-node-ipam-controller " + keys},
		{controllers: "builtin", first: "--allocate-node-cidrs --cluster-cidr 10.0.0.0/8", second: "--cluster_cidr=10.0.0.0/8 --allocate-node-cidrs=true",
			want: "builtin" + optional + " --allocate-node-cidrs=true --cluster-cidr=10.0.0.0/8"},
		{controllers: "podgc", first: "--cluster-cidr=10.0.0.0/8 --terminated-pod-gc-threshold=9", second: "--terminated-pod-gc-threshold=9", want: "podgc --terminated-pod-gc-threshold=9"},
		{controllers: "plant-controller", first: "--bind-address=127.0.0.1 --profiling=false --tls-min-version VersionTLS13 --tls-cipher-suites=A --tls-cipher-suites=B -v 2",
			want: "plant-controller --profiling=false --bind-address=127.0.0.1 --tls-cipher-suites=A --tls-cipher-suites=B --tls-min-version=VersionTLS13 --v=2"},
		{controllers: "*", first: "--secure-port=0", want: "* --bind-address=127.0.0.1"},
		{controllers: "builtin", first: "--node-monitor-grace-period=40s", second: "--v=0", want: `kube-controller-manager has --node-monitor-grace-period=40s on node a, but "50s" on node b`},
		{controllers: "*", first: "--bind-address=10.0.0.1", second: "--bind-address=10.0.0.2", own: "--bind-address=::1", want: "* --bind-address=::1"},
		{controllers: "builtin", first: "--allocate-node-cidrs --cluster-cidr=$(PODS)", want: "kube-controller-manager's --cluster-cidr=$(PODS) holds a variable"},

		{controllers: "*,builtin", first: cidrs + "--controllers=*,-taint-eviction-controller",
			want: "*,builtin,-taint-eviction-controller" + optional + " --unused-controllers=taint-eviction-controller --allocate-node-cidrs=true --cluster-cidr=10.0.0.0/8"},
		{controllers: "*", first: "--controllers=*,-podgc", want: "* --unused-controllers=pod-garbage-collector-controller"},
		{controllers: "*,podgc", first: "--controllers=*,-podgc", want: "*,podgc"},
		{controllers: "*", first: "--controllers=*,-disruption", second: "--controllers=*", want: "*"},
		{controllers: "*", first: "--controllers=*,-disruption", taken: controllers.Disruption, want: "*"},
		{controllers: "*", first: "--controllers=*,-disruption,-replicaset", want: "*,-disruption-controller"},
		{controllers: "builtin", first: "--controllers=service-lb-controller", want: "kube-controller-manager has all of these controllers turned off, so they would stay off"},
	} {
		d := newDaemon(test.controllers, strings.Fields(test.own)...)
		err := d.FromStock(Stock{
			Pods:   []managers.StockPod{stockPod("a", test.first), stockPod("b", cmp.Or(test.second, test.first))},
			Reeves: []managers.Reeve{{Report: status.Report{Controllers: []status.Controller{{Name: test.taken}}}}},
		}, false)
		have := strings.TrimPrefix(strings.Join(d.Flags(), " "), "--controllers=")
		if err != nil {
			have, _, _ = strings.Cut(err.Error(), ":")
		}
		if have != test.want {
			t.Errorf("%+v: have %q", test, have)
		}
	}
}

func TestOnlyAStaticPodGetsStocksFilesAndAddress(t *testing.T) {
	stock := Stock{
		Pods: []managers.StockPod{
			stockPod(
				"a",
				"--root-ca-file=/etc/pki/ca.crt --client-ca-file=/etc/pki/ca.crt --tls-sni-cert-key=/etc/a.crt,/etc/a.key:example.com --bind-address=10.0.0.1",
			),
		},
	}
	d := newDaemon("builtin")
	if err := d.FromStock(stock, false); err != nil {
		t.Fatal(err)
	}
	objects, err := StaticPod(d)
	if err != nil {
		t.Fatal(err)
	}
	printed, err := yaml.Marshal(objects[0])
	for text, want := range map[string]int{
		"- --root-ca-file=/etc/pki/ca.crt\n": 1, "mountPath: /etc/pki/ca.crt\n": 1, "path: /srv/pki/ca.crt\n": 1, "mountPath: /etc/a.key\n": 1, "host: 10.0.0.1\n": 3, "--controllers=": 1,
	} {
		if have := strings.Count(string(printed), text); err != nil || have != want {
			t.Errorf("%q is there %d times in:\n%s%v", text, have, printed, err)
		}
	}

	d = newDaemon("plant-controller")
	if err := d.FromStock(stock, true); err != nil || len(d.Stock.Flags) > 0 || len(d.Stock.Notes) != 3 {
		t.Errorf("A Deployment gets %+v, %v", d.Stock, err)
	}
}

func TestOnlyAPodWithAClusterKeyGetsFolders(t *testing.T) {
	const (
		rootCA  = "--root-ca-file=/etc/pki/ca.crt "
		kubeadm = rootCA + "--client-ca-file=/etc/pki/ca.crt --cluster-signing-cert-file=/etc/pki/ca.crt " +
			"--cluster-signing-key-file=/etc/pki/ca.key --service-account-private-key-file=/etc/pki/sa.key"
		folder, alone = "Directory /srv/pki at /etc/pki", "File /srv/pki/ca.crt at /etc/pki/ca.crt"
		accountKey    = "--service-account-private-key-file="
	)
	for name, test := range map[string]struct{ controllers, flags, want string }{
		"both keys":              {"builtin", kubeadm, folder},
		"the CA's key":           {"csrsigning", kubeadm, folder},
		"the token key":          {"serviceaccount-token", kubeadm, folder},
		"keys that stock keeps":  {"root-ca-cert-publisher", kubeadm, alone},
		"an empty key flag":      {"builtin", rootCA + accountKey, alone},
		"only a serving key":     {"builtin", rootCA + "--tls-private-key-file=/etc/pki/tls.key", alone + ", File /srv/pki/tls.key at /etc/pki/tls.key"},
		"a key directly in /etc": {"builtin", rootCA + accountKey + "/etc/sa.key", folder + ", File /etc/sa.key at /etc/sa.key"},
		"stock mounts it alone":  {"builtin", accountKey + "/etc/pki/ca", "File /wrong at /etc/pki/ca"},
		"no mount of stock's":    {"builtin", accountKey + "/var/lib/kubernetes/sa.pem", "Directory /var/lib/kubernetes at /var/lib/kubernetes"},
		"Reeve's own folder":     {"builtin", "--root-ca-file=/etc/kubernetes/reeve/ca.crt", ""},
	} {
		d := newDaemon(test.controllers)
		if err := d.FromStock(Stock{Pods: []managers.StockPod{stockPod("a", test.flags)}}, false); err != nil {
			t.Fatal(err)
		}
		var pod corev1.Pod
		objects, err := StaticPod(d)
		if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Object, &pod) != nil {
			t.Fatal(name, err)
		}
		var mounts []string
		for i, m := range pod.Spec.Containers[0].VolumeMounts {
			if source := pod.Spec.Volumes[i].HostPath; m.ReadOnly && m.Name == pod.Spec.Volumes[i].Name {
				mounts = append(mounts, fmt.Sprint(*source.Type, " ", source.Path, " at ", m.MountPath))
			}
		}
		if have := strings.Join(mounts[1:], ", "); have != test.want || !strings.HasSuffix(mounts[0], reeveFolder) {
			t.Errorf("%s: it mounts %q", name, mounts)
		}
		if noted := strings.Contains(
			fmt.Sprint(d.Stock.Notes),
			"restart the pod",
		); noted != strings.Contains(
			test.want,
			"File",
		) {
			t.Errorf("%s: the notes are %q", name, d.Stock.Notes)
		}
	}
}
