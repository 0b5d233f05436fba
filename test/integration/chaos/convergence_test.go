package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
)

// converge waits until all that the controllers keep is right, by what the API server shows.
func (w *world) converge(mended time.Time) {
	w.T.Helper()
	w.kubectl("", "patch", "node", spot, "--type=merge", "-p", `{"spec":{"taints":null}}`)
	var last error
	w.await("all has converged", func(ctx context.Context) error {
		for _, check := range []func(context.Context) error{w.checkDaemons, w.checkNodes, w.checkNamespaces, w.checkPods, w.checkCustomResources} {
			if err := check(ctx); err != nil {
				last = err
				return err
			}
		}
		return nil
	})
	w.logf("converged in %.0fs; the last to come right: %.200v", time.Since(mended).Seconds(), last)
	if time.Since(mended) > convergenceLimit {
		w.T.Errorf("That is longer than %s", convergenceLimit)
	}
}

// each returns an error unless the template gives want for every object of a kind.
func (w *world) each(ctx context.Context, kind, template, want string) error {
	lines, err := w.ReadAll(ctx, kind, template+" {.metadata.name}")
	for _, line := range lines {
		if !strings.HasPrefix(line, want+" ") {
			return fmt.Errorf("%s %s: want %q, have %q", kind, template, want, line)
		}
	}
	return err
}

func (w *world) checkDaemons(ctx context.Context) error {
	var states []string
	for _, r := range w.replicas {
		controllers, err := r.Controllers(ctx)
		if err != nil {
			return err
		}
		for _, controller := range controllers {
			if slices.Contains(slices.Concat(cluster.Gated, cluster.Keyed), controller.Name) {
				continue
			}
			if controller.State != controllers[0].State || controller.State != "running" && controller.State != "standby" {
				return fmt.Errorf("a daemon has %+v", controller)
			}
		}
		states = append(states, controllers[0].State)
	}
	if states[0] == states[1] {
		return fmt.Errorf("the daemons are %v", states)
	}
	return nil
}

func (w *world) checkNodes(ctx context.Context) error {
	nodes, err := w.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	ranges := sets.New("")
	for _, node := range nodes.Items {
		if w.machines.isBroken(node.Name) || len(node.Spec.Taints) > 0 || ranges.Has(node.Spec.PodCIDR) {
			return fmt.Errorf("node %s is broken, tainted or without a range of its own: %+v", node.Name, node.Spec)
		}
		ranges.Insert(node.Spec.PodCIDR)
	}
	if members := w.machines.cloud.Members(repaired); len(members) != repairedSize || len(nodes.Items) != repairedSize+2 {
		return fmt.Errorf("there are %d Nodes, and the group has %v", len(nodes.Items), members)
	}
	return w.each(ctx, "NodeRepair", "{.status.phase}", "Succeeded")
}

func (w *world) checkNamespaces(ctx context.Context) error {
	namespaces, err := w.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, namespace := range namespaces.Items {
		_, accountErr := w.Client.CoreV1().ServiceAccounts(namespace.Name).Get(ctx, "default", metav1.GetOptions{})
		_, bundleErr := w.Client.CoreV1().ConfigMaps(namespace.Name).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		if err := errors.Join(accountErr, bundleErr); err != nil || namespace.DeletionTimestamp != nil {
			return errors.Join(fmt.Errorf("namespace %s is %s", namespace.Name, namespace.Status.Phase), err)
		}
	}
	return nil
}

// checkPods holds the pods against their owners, their Services, their budget and MidoNet.
func (w *world) checkPods(ctx context.Context) error {
	pods, podsErr := w.Client.CoreV1().Pods(w.Name).List(ctx, metav1.ListOptions{})
	translations, translationsErr := w.ReadAll(ctx, "Translation", "{.metadata.ownerReferences[0].uid}")
	if err := errors.Join(podsErr, translationsErr); err != nil {
		return err
	}
	addresses, finished := map[string][]string{}, 0
	for _, pod := range pods.Items {
		switch {
		case pod.Status.Phase == corev1.PodSucceeded && finished < finishedPodsKept:
			finished++
		case !serving(&pod) || !slices.Contains(translations, string(pod.UID)):
			return fmt.Errorf("pod %s is %s, and is not ready or has no Translation", pod.Name, pod.Status.Phase)
		default:
			addresses[pod.Labels["app"]] = append(addresses[pod.Labels["app"]], pod.Status.PodIP)
		}
	}
	var errs []error
	want := func(kind, app, template string, values ...string) {
		lines, err := w.ReadAll(ctx, kind, "{.metadata.name} "+template)
		var have []string
		for _, line := range lines {
			if fields := strings.Fields(line); fields[0] == app {
				have = append(have, fields[1:]...)
			}
		}
		if slices.Sort(have); err != nil || !slices.Equal(have, slices.Sorted(slices.Values(values))) {
			errs = append(errs, err, fmt.Errorf("%s/%s %s: want %v, have %v", kind, app, template, values, have))
		}
	}
	for app, kind := range map[string]string{guarded: "ReplicaSet", repaired: "ReplicaSet", burst: "ReplicaSet", spot: "ReplicationController", rolling: "Deployment"} {
		count := fmt.Sprint(len(addresses[app]))
		want(kind, app, "{.spec.replicas} {.status.replicas} {.status.readyReplicas}", count, count, count)
		want("Endpoints", app, "{.subsets[*].addresses[*].ip}", addresses[app]...)
		errs = append(errs, w.checkSlices(ctx, app, addresses[app]))
	}
	want("Deployment", rolling, "{.status.updatedReplicas}", fmt.Sprint(len(addresses[rolling])))
	return errors.Join(append(errs, w.checkBudget(ctx), w.checkMidoNet(ctx, addresses[guarded]))...)
}

// checkMidoNet sends a packet through the model, from a guarded pod to its own Service.
func (w *world) checkMidoNet(ctx context.Context, want []string) error {
	service, err := w.Client.CoreV1().Services(w.Name).Get(ctx, guarded, metav1.GetOptions{})
	if err != nil || len(want) == 0 {
		return err
	}
	return w.midoNet.Check(func(m *fakemidonet.Topology) error {
		reached, err := m.Connect(netip.MustParseAddr(want[0]), netip.MustParseAddrPort(service.Spec.ClusterIP+":80"), fakemidonet.TCP)
		if err == nil && (len(reached) != len(want) || slices.ContainsFunc(reached, func(to netip.AddrPort) bool { return !slices.Contains(want, to.Addr().String()) })) {
			return fmt.Errorf("in MidoNet the Service leads to %v, not %v", reached, want)
		}
		return err
	})
}

func (w *world) checkSlices(ctx context.Context, service string, want []string) error {
	list, err := w.Client.DiscoveryV1().EndpointSlices(w.Name).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	if err != nil {
		return err
	}
	var have []string
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if have = append(have, endpoint.Addresses...); !*endpoint.Conditions.Ready {
				return fmt.Errorf("slice %s has %v as not ready", slice.Name, endpoint.Addresses)
			}
		}
	}
	if slices.Sort(have); !slices.Equal(have, slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("the slices of %s have %v, not %v", service, have, want)
	}
	return nil
}

// checkBudget allows for an eviction that the API server granted and did not live to carry out.
func (w *world) checkBudget(ctx context.Context) error {
	budget, err := w.Client.PolicyV1().PodDisruptionBudgets(w.Name).Get(ctx, guarded, metav1.GetOptions{})
	if err != nil {
		return err
	}
	status := budget.Status
	for name := range status.DisruptedPods {
		if _, err := w.Client.CoreV1().Pods(w.Name).Get(ctx, name, metav1.GetOptions{}); err != nil {
			return fmt.Errorf("the budget still counts %s: %w", name, err)
		}
	}
	if pending := len(status.DisruptedPods); int(status.CurrentHealthy) != guardedSize-pending || int(status.DisruptionsAllowed) != guardedAtMost-pending {
		return fmt.Errorf("the budget has %+v", status)
	}
	return nil
}

func (w *world) checkCustomResources(ctx context.Context) error {
	plants, err := w.ReadAll(ctx, "Plant", "{.spec.image}")
	if err != nil {
		return err
	}
	images, err := w.ReadAll(ctx, "Deployment", "{.metadata.name}={.spec.template.spec.containers[0].image}")
	if err == nil && !slices.Contains(images, plant+"="+plants[0]) {
		err = fmt.Errorf("the Plant has the image %s, and the Deployments %v", plants[0], images)
	}
	servers, serversErr := w.ReadAll(ctx, "GameServer", "{.metadata.uid}")
	routes, routesErr := w.ReadAll(ctx, "Ingress", "{.metadata.ownerReferences[0].uid}")
	if !sets.New(routes...).HasAll(servers...) {
		err = fmt.Errorf("the GameServers %v have only the routes of %v", servers, routes)
	}
	return errors.Join(err, serversErr, routesErr,
		w.each(ctx, "GameServer", `{.metadata.annotations.octops\.io/ingress-ready}`, "true"),
		w.each(ctx, "Translation", "{.status.conditions[0].reason}{.metadata.deletionTimestamp}", "Applied"))
}
