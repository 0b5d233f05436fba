package managers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Machine is one static pod that is named kube-controller-manager, whichever program it runs.
type Machine struct {
	Node  string `json:"node"`
	Image string `json:"image"`
	// Reeve is set if the pod runs Reeve in stock's place.
	Reeve bool `json:"reeve"`
	Leads bool `json:"leads"`
	Down  bool `json:"down"`
}

// InPlace reports whether the replicas have taken kube-controller-manager's place, and so its Lease.
func (r Reeve) InPlace() bool { return r.Lease == metav1.NamespaceSystem+"/"+stockpod.LeaseName }

// Machines returns the control plane, or nil if Reeve has taken stock's place nowhere.
// The leader shows on the Lease. A standby shows only by the name of its image.
func (s Survey) Machines() []Machine {
	var machines []Machine
	for _, pod := range s.StockPods {
		m := Machine{Node: pod.Node, Down: pod.Down, Leads: s.Stock.Holder != "" && pod.Holds(s.Stock.Holder)}
		if m.Image = imageOf(pod.Spec); m.Leads {
			m.Reeve = slices.ContainsFunc(s.Reeves, Reeve.InPlace)
		} else {
			m.Reeve = strings.Contains(m.Image, "reeve")
		}
		machines = append(machines, m)
	}
	if !slices.ContainsFunc(machines, func(m Machine) bool { return m.Reeve }) {
		return nil
	}
	return machines
}

func imageOf(spec corev1.PodSpec) string {
	if len(spec.Containers) == 0 {
		return ""
	}
	return spec.Containers[0].Image
}

// Swapped reports whether Reeve has taken stock's place on any machine.
func (s Survey) Swapped() bool {
	return s.Machines() != nil || slices.ContainsFunc(s.Reeves, Reeve.InPlace)
}

// leadsInPlace reports whether Reeve holds stock's Lease.
func (s Survey) leadsInPlace() bool {
	return slices.ContainsFunc(s.Reeves, func(r Reeve) bool { return r.InPlace() && !r.Stale })
}

const offInPlace = "Reeve has taken the place of " + stockpod.Program + ", and has that turned off"

// turnedOffInPlace says, by controller, that the Reeve which holds stock's Lease does not run it, and nor does another.
func (s Survey) turnedOffInPlace() map[string]string {
	off := map[string]string{}
	if !s.leadsInPlace() {
		return off
	}
	for _, row := range s.Needed().Where(func(row controllers.Row) bool {
		return !slices.ContainsFunc(s.Reeves, func(r Reeve) bool { _, on := r.State(row.Name); return on })
	}) {
		off[row.Name] = offInPlace
	}
	return off
}
