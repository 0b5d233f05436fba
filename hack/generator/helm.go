package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve-k8s/reeve/staging/manager"
)

// helmFiles returns what the chart's templates choose from, by file name. A chart cannot read outside its folder.
func helmFiles(rows manager.Table, roles map[string]string, rule string) (map[string]string, error) {
	var controllers strings.Builder
	for _, row := range slices.DeleteFunc(slices.Clone(rows), inBuiltinFolder) {
		fmt.Fprintf(&controllers, "%s: {words: %s, group: %q, default: %t}\n",
			row.Name, list(row.Words()), row.GroupName(), !row.DisabledByDefault)
	}

	daemon, daemonErr := readDocuments("build/manifests/rbac/base/daemon.yaml")
	rbac := []string{daemon}
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		folder, file := path.Split(name)
		if (folder == "base/" || folder == "single-identity/") && file != "kustomization.yaml" {
			rbac = append(rbac, roles[name])
		}
	}
	files := map[string]string{
		"controllers.yaml":    controllers.String(),
		"rbac.yaml":           strings.Join(rbac, "---\n"),
		"prometheusrule.yaml": rule,
	}

	errs := []error{daemonErr}
	for name, pattern := range map[string]string{
		"crds.yaml":       "build/manifests/crds/*.yaml",
		"deployment.yaml": "build/manifests/deployment/base/deployment.yaml",
		"budget.yaml":     "build/manifests/deployment/base/budget.yaml",
		"podmonitor.yaml": "build/monitoring/operator/podmonitor.yaml",
	} {
		content, err := readDocuments(pattern)
		files[name], errs = content, append(errs, err)
	}
	return files, errors.Join(errs...)
}

// readDocuments joins the YAML files that match a pattern.
func readDocuments(pattern string) (string, error) {
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		return "", errors.Join(err, fmt.Errorf("no file matches %s", pattern))
	}
	var documents []string
	for _, name := range names {
		content, err := os.ReadFile(name) //nolint:gosec // the patterns are constants
		if err != nil {
			return "", err
		}
		documents = append(documents, strings.TrimPrefix(string(content), "---\n"))
	}
	return strings.Join(documents, "---\n"), nil
}
