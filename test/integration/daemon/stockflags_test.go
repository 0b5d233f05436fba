package daemon

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	onlyStock = "only stock has it"
	onlyReeve = "only Reeve has it"
)

// intendedDifferences are all that may differ from kube-controller-manager's --help, but for
// the flags of controllers that only one program has, and for the width of numbers.
var intendedDifferences = []struct {
	flags, difference, reason string
	// someReleases marks a difference that not every supported Kubernetes shows.
	someReleases bool
}{
	{flags: "secure-port", difference: "default 10262, not 10257", reason: "both programs run on one machine"},
	{
		flags: "leader-elect-resource-name", difference: `default "reeve-controller-manager", not "kube-controller-manager"`,
		reason: "both programs lead at once",
	},
	{flags: "kube-api-qps", difference: "default 1000, not 20", reason: "workers bound the requests, and the API server sheds load"},
	{flags: "kube-api-burst", difference: "default 1000, not 30", reason: "as for --kube-api-qps"},
	{
		flags: "concurrent-endpoint-syncs concurrent-service-endpoint-syncs", difference: "default 10, not 5",
		reason: "a change of readiness should not queue",
	},
	{
		flags: "version", difference: `type string[="true"], not version[=true]; default "false", not none`,
		reason: "stock's type prints the version of Kubernetes. The values false, true and raw mean the same",
	},

	{flags: "concurrent-disruption-syncs", difference: "default 5, not 1", reason: "one slow budget should delay no other", someReleases: true},

	{flags: "stock-controllers unused-controllers ignore-stock-manager", difference: onlyReeve, reason: "they are about running beside stock"},
	{flags: "shadow shadow-for shadow-settle", difference: onlyReeve, reason: "stock has no shadow mode"},
	{flags: "concurrent-resourceclaim-syncs", difference: onlyReeve, reason: "stock gained it after 1.34", someReleases: true},
	{flags: "cronjob-default-time-zone", difference: onlyReeve, reason: "stock takes the zone of its process"},
	{flags: "concurrent-disruption-syncs tls-curve-preferences", difference: onlyReeve, reason: "stock gained them after 1.34", someReleases: true},

	{
		flags:      "cloud-config cloud-provider cluster-name configure-cloud-routes external-cloud-volume-plugin route-reconciliation-period",
		difference: onlyStock, reason: "they are for cloud controllers, which stock no longer runs",
	},
	{flags: "enable-leader-migration leader-migration-config", difference: onlyStock, reason: "Reeve takes a controller over by reading stock's flags"},
	{flags: "controller-start-interval min-resync-period", difference: onlyStock, reason: "controllers start independently, and caches do not resync"},
	{flags: "kube-api-content-type", difference: onlyStock, reason: "the compact caches need protobuf"},
	{flags: "feature-gates", difference: "type mapStringBool, not colonSeparatedMultimapStringString", reason: "there is one component"},
	{flags: "emulated-version", difference: "type version, not strings", reason: "there is one component"},
	{
		flags: "controller-shutdown-timeout min-compatibility-version", difference: onlyStock, someReleases: true,
		reason: "Reeve hands over within a second, and goes by what the API server serves",
	},
}

func TestFlagsAgreeWithStock(t *testing.T) {
	help, _ := run(t, "--help")
	stockHelp := harness.Try(exec.CommandContext(t.Context(), env.Stock(), "--help").Output()).Must(t)
	differences := compareFlags(parseHelp(help), parseHelp(string(stockHelp)))
	for _, intended := range intendedDifferences {
		for name := range strings.FieldsSeq(intended.flags) {
			if differences[name] == intended.difference {
				delete(differences, name)
			} else if !intended.someReleases {
				t.Errorf("--%s no longer has the difference %q, whose reason was: %s", name, intended.difference, intended.reason)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(differences)) {
		t.Errorf("--%s: %s", name, differences[name])
	}
}

// In stock's place, no flag may be missing, and no controller.
func TestInPlaceHasAllThatStockHas(t *testing.T) {
	helpOf := func(program string) string {
		return string(harness.Try(exec.CommandContext(t.Context(), program, "--help").Output()).Must(t))
	}
	help, stockHelp := helpOf(harness.Try(env.InPlace(env.Program)).Must(t)), helpOf(env.Stock())
	ours, theirs := parseHelp(help), parseHelp(stockHelp)
	if len(theirs) < 100 {
		t.Fatalf("Only %d of stock's flags were found", len(theirs))
	}
	for name, flag := range theirs {
		if ours[name] == nil || (ours[name].valueType == "") != (flag.valueType == "") {
			t.Errorf("--%s is %+v in stock, and %+v in Reeve", name, flag, ours[name])
		}
	}
	for _, name := range []string{"secure-port", "leader-elect-resource-name"} {
		if ours[name].defaultValue != theirs[name].defaultValue {
			t.Errorf("--%s is %s by default, not %s", name, ours[name].defaultValue, theirs[name].defaultValue)
		}
	}

	listed := func(help, title string) []string {
		return regexp.MustCompile(`[a-z-]+-controller\b`).FindAllString(regexp.MustCompile(title+` controllers: .*`).FindString(help), -1)
	}
	all := slices.DeleteFunc(listed(stockHelp, "All"), func(name string) bool {
		return slices.Contains([]string{"service-lb-controller", "node-route-controller", "cloud-node-lifecycle-controller"}, name)
	})
	if len(all) < 40 {
		t.Fatalf("Only these of stock's controllers were found: %v", all)
	}
	for _, name := range all {
		if !slices.Contains(listed(help, "All"), name) {
			t.Errorf("Reeve lacks %s", name)
		}
		if off := slices.Contains(listed(stockHelp, "Disabled-by-default"), name); off != slices.Contains(listed(help, "Disabled-by-default"), name) {
			t.Errorf("%s is off by default in only one of the two", name)
		}
	}
}

// helpFlag is one flag, as --help shows it.
type helpFlag struct {
	section, valueType, defaultValue string
}

// ofUnsharedController reports whether the flag is listed under a controller, or a group of them, that only one program has.
func (f helpFlag) ofUnsharedController() bool {
	isGroup := slices.ContainsFunc(cluster.AddOns, func(name string) bool { return strings.HasPrefix(name, f.section+"-") })
	return isGroup || strings.HasSuffix(f.section, "-controller") && !slices.Contains(slices.Concat(cluster.Builtin, cluster.Keyed), f.section)
}

var (
	sectionLine = regexp.MustCompile(`^(\S.*) flags:$`)
	flagLine    = regexp.MustCompile(`^  (?:-\w, |    )--([\w-]+)(?: (\S+))?  `)
	// A default ends the last line of a flag's description.
	defaultSuffix = regexp.MustCompile(`\(default (\S+)\)$`)
	// Reeve's numbers have 64 bits, so they take every value that stock's do.
	widen = strings.NewReplacer("int32", "int", "float32", "float")
)

func parseHelp(help string) map[string]*helpFlag {
	flags, section, flag := map[string]*helpFlag{}, "", &helpFlag{}
	for line := range strings.SplitSeq(help, "\n") {
		if match := sectionLine.FindStringSubmatch(line); match != nil {
			section = strings.ToLower(match[1])
		} else if match := flagLine.FindStringSubmatch(line); match != nil {
			flag = &helpFlag{section: section, valueType: widen.Replace(match[2]), defaultValue: "none"}
			flags[match[1]] = flag
		}
		if match := defaultSuffix.FindStringSubmatch(line); match != nil {
			flag.defaultValue = match[1]
		}
	}
	return flags
}

// compareFlags describes each flag that differs, by its name.
func compareFlags(reeve, stock map[string]*helpFlag) map[string]string {
	differences := map[string]string{}
	for name, theirs := range stock {
		if reeve[name] == nil && !theirs.ofUnsharedController() {
			differences[name] = onlyStock
		}
	}
	for name, ours := range reeve {
		theirs := stock[name]
		if theirs == nil {
			if !ours.ofUnsharedController() {
				differences[name] = onlyReeve
			}
			continue
		}
		var parts []string
		if ours.valueType != theirs.valueType {
			parts = append(parts, fmt.Sprintf("type %s, not %s", ours.valueType, theirs.valueType))
		}
		if ours.defaultValue != theirs.defaultValue {
			parts = append(parts, fmt.Sprintf("default %s, not %s", ours.defaultValue, theirs.defaultValue))
		}
		if len(parts) > 0 {
			differences[name] = strings.Join(parts, "; ")
		}
	}
	return differences
}
