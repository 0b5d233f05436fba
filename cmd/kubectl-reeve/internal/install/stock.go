package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Settings are those of stock's that the daemon keeps.
type Settings struct {
	Flags []string
	// Notes are for the operator.
	Notes []string
	files []file
	// hasClusterKey is set if one of the files is a key that can make an administrator.
	hasClusterKey bool
}

// Stock is the kube-controller-manager whose settings are carried over.
type Stock struct {
	Pods []managers.StockPod
	// Pasted is set if there is no mirror pod, and the one pod stands for a command line.
	Pasted bool
	// Reeves have published which controllers they took over.
	Reeves []managers.Reeve
}

// FromStock gives the daemon stock's settings, on which all of its pods must agree. In a
// Deployment, which runs on any Node, it gets none that are about stock's machine.
func (d *Daemon) FromStock(stock Stock, inDeployment bool) error {
	if len(stock.Pods) == 0 {
		return errors.New(
			"kube-controller-manager has no mirror pod in kube-system: put its command line or its unit in a file, and give --from-stock=FILE",
		)
	}
	for _, pod := range stock.Pods {
		if list := pod.Command.Controllers(); list.HasVariable() {
			return fmt.Errorf("kube-controller-manager's --controllers=%s holds a variable: write its value out", list)
		}
	}
	if err := d.keepOff(stock); err != nil {
		return err
	}
	first, own := stock.Pods[0], stockpod.Command(d.More)
	for _, flag := range stockflags.Carried(d.Set) {
		if len(flag.ValuesIn(own)) > 0 {
			continue
		}
		values, err := flag.Agreed(managers.Bare(stock.Pods))
		if err != nil {
			return fmt.Errorf("%w, or give Reeve's own --%s after --", err, flag.Name)
		}
		if flag.Name == stockflags.BindAddress && first.Command.Value("secure-port", "") == "0" {
			values = []string{"127.0.0.1"} // stock serves nobody, but the kubelet must reach the daemon
		}
		if inDeployment && len(values) > 0 && (flag.Name == stockflags.BindAddress || flag.Files(values[0]) != nil) {
			d.Stock.Notes = append(
				d.Stock.Notes,
				fmt.Sprintf(
					"--%s is not carried over: a Deployment's pod does not run on kube-controller-manager's machine.",
					flag.Name,
				),
			)
			continue
		}
		if flag.Name == stockflags.BindAddress && slices.Equal(values, []string{"127.0.0.1"}) {
			d.Stock.Notes = append(
				d.Stock.Notes,
				"Like kube-controller-manager, Reeve serves only its own machine. For its alerts, let Prometheus in: add -- --bind-address=0.0.0.0",
			)
		}
		d.Stock.add(flag, values, &first.Spec)
	}
	d.Stock.Notes = append(d.Stock.Notes, d.Stock.mountNotes()...)
	if stock.Pasted && len(d.Set.InStock()) > 0 {
		rest := first.Without(d.Set)
		if !slices.ContainsFunc(strings.Split(rest, ","), func(item string) bool { return !strings.HasPrefix(item, "-") }) {
			return errors.New(
				"kube-controller-manager would be left with no controller: is this the command line of the one that runs the others?",
			)
		}
		d.Stock.Flags = append(d.Stock.Flags, "--stock-controllers="+rest)
	}
	return nil
}

func (s *Settings) add(flag stockflags.Flag, values []string, spec *corev1.PodSpec) {
	s.Flags = append(s.Flags, flag.Args(values)...)
	for _, value := range values {
		for _, name := range flag.Files(value) {
			s.files = append(s.files, locate(spec, name))
			s.hasClusterKey = s.hasClusterKey || slices.Contains(clusterKeys, flag.Name)
		}
		if strings.Contains(flag.Name, "-key") {
			s.Notes = append(
				s.Notes,
				fmt.Sprintf(
					"The daemon does not run as root: let its group enter the folder and read the key in --%s=%s, and each key that replaces it.",
					flag.Name,
					value,
				),
			)
		}
	}
}

// keepOff turns off what stock has off, unless a Reeve has taken that over, or the user names it.
func (d *Daemon) keepOff(stock Stock) error {
	turnedOn := func(row controllers.Row) bool {
		return slices.ContainsFunc(stock.Pods, func(pod managers.StockPod) bool { return pod.Runs(row) })
	}
	hasJob := func(row controllers.Row) bool {
		evidence := stockpod.Evidence{Pods: managers.Bare(stock.Pods)}
		if !evidence.Expects(row.Words()) {
			return false
		}
		return row.OnlyWith == "" || evidence.HasSwitch(row.OnlyWith) || stockpod.Command(d.More).Enabled(row.OnlyWith, false)
	}
	off := controllers.All().InStock().Where(stock.Pods[0].Serves).Where(func(row controllers.Row) bool {
		taken := slices.ContainsFunc(stock.Reeves, func(r managers.Reeve) bool {
			_, on := r.State(row.Name)
			return on || slices.Contains(r.Dropped, row.Name)
		})
		named := slices.ContainsFunc(row.Words(), func(word string) bool { return slices.Contains(d.Controllers, word) })
		return (!turnedOn(row) || !hasJob(row)) && !taken && !named && !row.OnlyByName
	})
	for _, row := range off.Where(func(row controllers.Row) bool { return d.Set.Has(row.Name) }) {
		d.Controllers = append(d.Controllers, "-"+row.Name)
	}
	d.Set = d.Set.Where(func(row controllers.Row) bool { return !off.Has(row.Name) })
	if len(d.Set.Where(stock.Pods[0].Serves)) == 0 {
		return errors.New(
			"kube-controller-manager has all of these controllers turned off, so they would stay off: name each one that Reeve is to run",
		)
	}

	names := off.Where(hasJob).Names()
	if len(names) == 0 {
		return nil
	}
	d.Stock.Notes = append(
		d.Stock.Notes,
		fmt.Sprintf(
			"These stay off, as in kube-controller-manager: %s. To have Reeve run one, name it in --controllers.",
			strings.Join(names, ", "),
		),
	)
	// No cluster does without ReplicaSets. If they are off, stock has let go too early, and that must show as a fault.
	if !off.Has(controllers.ReplicaSet) {
		d.Stock.Flags = append(d.Stock.Flags, "--unused-controllers="+strings.Join(names, ","))
	}
	return nil
}
