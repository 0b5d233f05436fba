// Package intern lets the objects in caches share what they repeat. It changes no value.
package intern

import (
	"maps"

	"k8s.io/apimachinery/pkg/labels"
)

// longestSharedMap is in bytes. A longer one, such as kubectl's last configuration, is the object's own.
const longestSharedMap = 512

var (
	sharedStrings recent[string, string]
	sharedMaps    recent[string, map[string]string]
)

// String returns s in the memory of an equal string that was interned lately, if there is one.
func String[S ~string](s S) S {
	if s == "" {
		return s
	}
	return S(sharedStrings.share(string(s), func() string { return string(s) }))
}

// Map returns an equal map, which other objects may share. It leaves m as it is, since m may be shared already.
func Map(m map[string]string) map[string]string {
	size := 0
	for key, value := range m {
		size += len(key) + len(value)
	}
	if len(m) == 0 || size > longestSharedMap {
		return m
	}
	shared := sharedMaps.share(labels.Set(m).String(), func() map[string]string {
		shared := make(map[string]string, len(m))
		for key, value := range m {
			shared[String(key)] = String(value)
		}
		return shared
	})
	if !maps.Equal(m, shared) { // an annotation's value can make two maps print alike
		return m
	}
	return shared
}
