// Package install makes the manifests for a set of controllers, from the files in build/manifests.
package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/build/manifests"
	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
)

// An object has one label for each controller that needs it, or the daemon's.
const (
	labelPrefix = "controller.reeve.dev/"
	daemon      = "daemon"
)

// Object is one manifest.
type Object = unstructured.Unstructured

// Users returns those of a set that need an object. It is empty for what only the daemon needs.
func Users(obj *Object, set controllers.Set) controllers.Set {
	return set.Where(func(row controllers.Row) bool { return obj.GetLabels()[labelPrefix+row.Name] == "true" })
}

func neededBy(set controllers.Set, objects []*Object) []*Object {
	return slices.DeleteFunc(objects, func(obj *Object) bool {
		return obj.GetLabels()[labelPrefix+daemon] != "true" && len(Users(obj, set)) == 0
	})
}

// CRDs returns those that a set needs.
func CRDs(set controllers.Set) ([]*Object, error) {
	files, err := fs.Glob(manifests.Files, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	objects, err := read(files...)
	return neededBy(set, objects), err
}

// Roles returns the accounts, roles and bindings that a set needs.
func Roles(set controllers.Set, serviceAccounts bool) ([]*Object, error) {
	identity := "single-identity"
	if serviceAccounts {
		identity = "service-accounts"
	}
	objects, err := kustomize(path.Join("rbac", identity), path.Join("rbac", "builtin", identity))
	return neededBy(set, objects), err
}

// read takes files that hold one object each.
func read(files ...string) ([]*Object, error) {
	var objects []*Object
	for _, file := range files {
		obj := &Object{}
		content, err := manifests.Files.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(content, obj)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the built-in %s: %w", file, err)
		}
		objects = append(objects, obj)
	}
	return objects, nil
}

// kustomize returns what kubectl apply -k would apply from each folder.
func kustomize(folders ...string) ([]*Object, error) {
	files := filesys.MakeFsInMemory()
	err := fs.WalkDir(manifests.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := manifests.Files.ReadFile(name)
		return cmp.Or(err, files.WriteFile("/"+name, content))
	})
	if err != nil {
		return nil, err
	}
	var objects []*Object
	for _, folder := range folders {
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/"+folder)
		if err != nil {
			return nil, fmt.Errorf("building the built-in %s: %w", folder, err)
		}
		for _, resource := range built.Resources() {
			obj := &Object{}
			content, err := resource.MarshalJSON()
			if err = cmp.Or(err, obj.UnmarshalJSON(content)); err != nil {
				return nil, err
			}
			objects = append(objects, obj)
		}
	}
	return objects, nil
}
