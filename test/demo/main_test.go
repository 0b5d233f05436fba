package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

func TestTheSandboxsShellKeepsAwayFromAWS(t *testing.T) {
	const cloud = "http://127.0.0.1:1"
	line := exports(&cluster.Cluster{Kubeconfig: "/a b/kubeconfig", Programs: "/programs", Dir: "/dir"}, cloud)
	shell := exec.CommandContext(t.Context(), "sh", "-c", line+" && env")
	shell.Env = []string{"PATH=/usr/bin:/bin"}
	printed, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"KUBECONFIG=/a b/kubeconfig", "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + cloud,
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	} {
		if !slices.Contains(strings.Split(string(printed), "\n"), want) {
			t.Errorf("%s does not set %s", line, want)
		}
	}
}
