package app

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	configv1alpha1 "k8s.io/controller-manager/config/v1alpha1"
	"sigs.k8s.io/yaml"
)

const noCloud = "kube-controller-manager has no cloud controllers any more"

// flexDriverFolder is in the binder's row, and so exists under both names.
const flexDriverFolder = "flex-volume-plugin-dir"

// ignoredFlag is one of stock's flags that changes nothing.
type ignoredFlag struct {
	name, reason string
	boolean      bool
	// check, if set, refuses a value that would change something.
	check func(value string) error
}

var ignoredFlags = []ignoredFlag{
	{name: "allow-untagged-cloud", reason: noCloud, boolean: true},
	{name: "cloud-config", reason: noCloud},
	{name: "cloud-provider", reason: noCloud, check: checkCloudProvider},
	{name: "cluster-name", reason: noCloud},
	{name: "concurrent-service-syncs", reason: noCloud},
	{name: "configure-cloud-routes", reason: noCloud, boolean: true},
	{name: "enable-leader-migration", reason: noCloud, boolean: true},
	{name: "external-cloud-volume-plugin", reason: noCloud},
	{name: "leader-migration-config", reason: noCloud, check: checkLeaderMigration},
	{name: "node-sync-period", reason: noCloud},
	{name: "route-reconciliation-period", reason: noCloud},

	{name: "controller-shutdown-timeout", reason: "controllers stop within a second"},
	{name: "controller-start-interval", reason: "each controller starts when its caches are full"},
	{name: flexDriverFolder, reason: "Reeve runs no Flex driver"},
	{name: "kube-api-content-type", reason: "the compact caches need protobuf"},
	{name: "min-compatibility-version", reason: "no controller's behaviour depends on it"},
	{name: "min-resync-period", reason: "caches are never resynced"},
}

func addIgnoredFlags(flags *pflag.FlagSet) {
	for _, flag := range ignoredFlags {
		switch usage := "Ignored: " + flag.reason + "."; {
		case flag.name == flexDriverFolder:
		case flag.boolean:
			flags.Bool(flag.name, false, usage)
		default:
			flags.String(flag.name, "", usage)
		}
	}
}

// givenIgnoredFlags returns those that are on the command line.
func givenIgnoredFlags(flags *pflag.FlagSet) ([]ignoredFlag, error) {
	given := slices.DeleteFunc(
		slices.Clone(ignoredFlags),
		func(flag ignoredFlag) bool { return !flags.Changed(flag.name) },
	)
	for _, flag := range given {
		if value := strings.TrimSpace(flags.Lookup(flag.name).Value.String()); flag.check != nil && value != "" {
			if err := flag.check(value); err != nil {
				return nil, fmt.Errorf("--%s=%s: %w", flag.name, value, err)
			}
		}
	}
	return given, nil
}

func checkCloudProvider(name string) error {
	if !strings.EqualFold(name, "external") {
		return errors.New("it must be empty or external, since " + noCloud)
	}
	return nil
}

func checkLeaderMigration(path string) error {
	content, err := os.ReadFile(path) //nolint:gosec // the administrator names it
	if err != nil {
		return err
	}
	var config configv1alpha1.LeaderMigrationConfiguration
	if err := yaml.Unmarshal(content, &config); err != nil {
		return err
	}
	for _, leader := range config.ControllerLeaders {
		if !cloudControllers.Has(leader.Name) {
			return fmt.Errorf("it moves %s to another Lease, which Reeve cannot do", leader.Name)
		}
	}
	return nil
}

// flexDrivers returns the drivers that stock would load from a folder. Each has a folder of its own in it.
func flexDrivers(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // as a rule it does not exist
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}
