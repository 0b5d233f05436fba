package app

import (
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/staging/manager"
)

func TestControllersAreChosenAsStockChooses(t *testing.T) {
	const key = "--service-account-private-key-file=key"
	for _, test := range []struct{ args, on, off string }{
		{"", "deployment garbagecollector", "bootstrapsigner tokencleaner selinux-warning-controller plant-controller serviceaccount-token nodeipam"},
		{"--allocate-node-cidrs --cluster-cidr=10.0.0.0/8", "nodeipam", ""},
		{"--controllers=*,bootstrapsigner,tokencleaner", "deployment bootstrapsigner tokencleaner", "plant-controller"},
		{"--controllers=-job,*,job-controller,ttl,-ttl-controller", "ttl cronjob", "job"},
		{"--controllers=*,-service,-route,-cloud-node-lifecycle", "deployment", ""},
		{"--controllers=* --controllers=plant-controller", "deployment plant-controller", ""},
		{"--controllers=plant-controller", "deployment plant-controller", "node-repair-controller tokencleaner"},
		{"--controllers=Plant-Controller,-midonet", "deployment plant-controller", "midonet-pod-controller"},
		{"--controllers=job --controllers=plant-controller", "job plant-controller", "deployment"},
		{"--controllers=job,-serviceaccount-token " + key, "job serviceaccount-token", "deployment"},
		{"--controllers= " + key, "serviceaccount-token", "deployment"},
		{"--feature-gates=VolumeAttributesClass=false", "deployment", "volumeattributesclass-protection-controller"},
	} {
		o := newInPlaceOptions(Controllers())
		if _, err := parse(o, append(strings.Fields(test.args), "--master=https://127.0.0.1:1", "")); err != nil {
			t.Fatalf("%s: %v", test.args, err)
		}
		plan, err := o.manager.Plan()
		if err != nil {
			t.Fatalf("%s: %v", test.args, err)
		}
		for want, words := range map[bool]string{true: test.on, false: test.off} {
			for word := range strings.FieldsSeq(words) {
				is := func(row manager.Descriptor) bool { return slices.Contains(row.Words(), word) }
				if !slices.ContainsFunc(Controllers(), is) || slices.ContainsFunc(plan.Controllers, is) != want {
					t.Errorf("%s: %s is unknown, or its being on is not %t", test.args, word, want)
				}
			}
		}
	}
}
