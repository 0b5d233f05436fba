package install

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
)

func TestEveryShippedObjectBelongsToSomebody(t *testing.T) {
	crds, err := read("crds/midonet.org_translations.yaml", "crds/operator.fhivemind.io_plants.yaml", "crds/reeve.dev_noderepairs.yaml")
	if err != nil {
		t.Fatal(err)
	}
	roles, err := kustomize("rbac/single-identity", "rbac/service-accounts", "rbac/builtin/single-identity", "rbac/builtin/service-accounts")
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
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}}}
	}
	return managers.StockPod{Command: strings.Fields(flags), Pod: &corev1.Pod{Spec: corev1.PodSpec{
		NodeName: node, Volumes: []corev1.Volume{host("pki", "/srv/pki"), host("etc", "/etc"), host("near", "/wrong")},
		Containers: []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "pki", MountPath: "/etc/pki/"}, {Name: "etc", MountPath: "/etc"}, {Name: "near", MountPath: "/etc/pki/ca"}}}},
	}}}
}

func TestFromStock(t *testing.T) {
	for _, test := range []struct{ controllers, first, second, want string }{
		{"builtin", "--node-monitor-period=5s --v=2", "", ""},
		{"builtin", "--allocate-node-cidrs --cluster-cidr 10.0.0.0/8", "--cluster-cidr=10.0.0.0/8 --allocate-node-cidrs=true", "--allocate-node-cidrs=true --cluster-cidr=10.0.0.0/8"},
		{"podgc", "--cluster-cidr=10.0.0.0/8 --terminated-pod-gc-threshold=9", "--terminated-pod-gc-threshold=9", "--terminated-pod-gc-threshold=9"},
		{"builtin", "--node-monitor-grace-period=40s", "", `kube-controller-manager has --node-monitor-grace-period=40s on node a, but "50s" on node b`},
		{"builtin", "--cluster-cidr=$(PODS)", "--cluster-cidr=$(PODS)", "kube-controller-manager's --cluster-cidr=$(PODS) holds a variable"},
	} {
		set, _ := controllers.Choose([]string{test.controllers})
		settings, err := FromStock([]managers.StockPod{stockPod("a", test.first), stockPod("b", test.second)}, set)
		have := strings.Join(settings.Flags, " ")
		if err != nil {
			have, _, _ = strings.Cut(err.Error(), ":")
		}
		if have != test.want {
			t.Errorf("%q and %q: want %q, have %q", test.first, test.second, test.want, have)
		}
	}
}

func TestTheStaticPodMountsOnlyTheRootCA(t *testing.T) {
	settings, err := FromStock([]managers.StockPod{stockPod("a", "--root-ca-file=/etc/pki/ca.crt")}, controllers.All())
	if err != nil {
		t.Fatal(err)
	}
	objects, err := StaticPod(Daemon{Controllers: []string{"builtin"}, Stock: settings})
	if err != nil {
		t.Fatal(err)
	}
	printed, err := yaml.Marshal(objects[0])
	for _, want := range []string{"- --root-ca-file=/etc/pki/ca.crt\n", "mountPath: /etc/pki/ca.crt\n", "path: /srv/pki/ca.crt\n"} {
		if err != nil || !strings.Contains(string(printed), want) {
			t.Errorf("no %q in:\n%s%v", want, printed, err)
		}
	}
	if count := strings.Count(string(printed), "--controllers="); count != 1 {
		t.Errorf("--controllers is given %d times", count)
	}
}
