package app

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/pkg/controller/nodeipam"
)

// parseNodeFlags takes flags that are separated by " --".
func parseNodeFlags(line string) (nodeIPAMOptions, error) {
	var lifecycle nodeLifecycleOptions
	var ipam nodeIPAMOptions
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	lifecycle.addFlags(flags)
	ipam.addFlags(flags)
	err := cmp.Or(flags.Parse(strings.Split(strings.ReplaceAll(line, " --", "\x00--"), "\x00")), lifecycle.validate(), ipam.complete())
	return ipam, err
}

func TestBadNodeFlags(t *testing.T) {
	const allocate, v4 = "--allocate-node-cidrs ", "--allocate-node-cidrs --cluster-cidr=10.0.0.0/16 "
	for line, want := range map[string]string{
		"--node-monitor-period=0":                                                  "--node-monitor-period must be positive",
		"--node-monitor-grace-period=-1s":                                          "--node-monitor-grace-period must be positive",
		"--node-startup-grace-period=0":                                            "--node-startup-grace-period must be positive",
		"--node-eviction-rate=NaN":                                                 "--node-eviction-rate must be 0 or more",
		"--large-cluster-size-threshold=-1":                                        "--large-cluster-size-threshold must be 0 or more",
		"--allocate-node-cidrs":                                                    "needs --cluster-cidr",
		allocate + "--cluster-cidr=10.0.0.0":                                       `--cluster-cidr: "10.0.0.0" is not a range`,
		allocate + "--cluster-cidr=::ffff:10.0.0.0/112":                            "is not a range",
		allocate + "--cluster-cidr=10.0.0.0/16,10.1.0.0/16":                        "of the same family",
		allocate + "--cluster-cidr=10.0.0.0/25":                                    "--node-cidr-mask-size-ipv4: must be from 25 to 32 for 10.0.0.0/25, not 24",
		allocate + "--cluster-cidr=fd00::/40":                                      "--node-cidr-mask-size-ipv6: must be from 40 to 56",
		v4 + "--node-cidr-mask-size=33":                                            "--node-cidr-mask-size: must be from 16 to 32",
		v4 + "--node-cidr-mask-size-ipv6=64":                                       "has no IPv6 range",
		v4 + "--service-cluster-ip-range=services":                                 "--service-cluster-ip-range",
		v4 + "--cidr-allocator-type=CloudAllocator":                                "only RangeAllocator",
		v4 + "--node-cidr-mask-size=25 --node-cidr-mask-size-ipv4=25":              "cannot be combined",
		allocate + "--cluster-cidr=fd00::/56 --node-cidr-mask-size-ipv4=24":        "has no IPv4 range",
		allocate + "--cluster-cidr=10.0.0.0/16,fd00::/56 --node-cidr-mask-size=24": "cannot serve two families",
	} {
		if _, err := parseNodeFlags(line); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: want %q, have %v", line, want, err)
		}
	}
}

func TestRangesAsPeopleTypeThem(t *testing.T) {
	have, err := parseNodeFlags(`--allocate-node-cidrs --cluster-cidr=" FD00::/56, 10.0.0.1/16," --node-cidr-mask-size-ipv4=26 --cidr-allocator-type=rangeallocator `)
	v6, _ := nodeipam.NewRange(netip.MustParsePrefix("fd00::/56"), 64)
	v4, _ := nodeipam.NewRange(netip.MustParsePrefix("10.0.0.0/16"), 26)
	if want := []nodeipam.Range{v6, v4}; err != nil || !slices.Equal(have.ranges, want) {
		t.Errorf("want %v, have %v and %v", want, have.ranges, err)
	}
}
