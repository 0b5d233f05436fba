package contract

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// State is what etcd holds of a scenario's objects at one revision.
type State struct {
	namespace string
	// objects is keyed by "Kind/name", or by "Kind/namespace/name" in a further namespace of the scenario's.
	objects map[string]runtime.Object
	// others are the states of the scenarios that are played beside this one.
	others []State
}

// Get returns an object such as "Node/$NS-a", or nil.
func Get[T runtime.Object](s State, object string) T {
	obj, _ := s.objects[strings.ReplaceAll(object, "$NS", s.namespace)].(T)
	return obj
}

// List returns the scenario's objects of one type, by name.
func List[T runtime.Object](s State) []T {
	var list []T
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if obj, ok := s.objects[key].(T); ok {
			list = append(list, obj)
		}
	}
	return list
}

// ListEverywhere is List with the objects of the other scenarios.
func ListEverywhere[T runtime.Object](s State) []T {
	list := List[T](s)
	for _, other := range s.others {
		list = append(list, List[T](other)...)
	}
	return list
}

func (s State) check(want Want) error {
	expand := expander(s.namespace).Replace
	for query, pattern := range want {
		object, template, _ := strings.Cut(expand(query), " ")
		have, err := s.read(object, template)
		if err != nil {
			return fmt.Errorf("%s: %w", query, err)
		}
		if !regexp.MustCompile("^(?s:" + expand(pattern) + ")$").MatchString(have) {
			return fmt.Errorf("%s: want %q, have %q", expand(query), expand(pattern), have)
		}
	}
	return nil
}

func (s State) read(object, template string) (string, error) {
	path := jsonpath.New("").AllowMissingKeys(true)
	if err := path.Parse(template); err != nil {
		return "", err
	}
	var values []string
	named := strings.Contains(object, "/")
	for key, obj := range s.objects {
		if key != object && (named || !strings.HasPrefix(key, object+"/")) {
			continue
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return "", err
		}
		var value strings.Builder
		if err := path.Execute(&value, fields); err != nil {
			return "", err
		}
		values = append(values, value.String())
	}
	if named && len(values) == 0 {
		return harness.Absent, nil
	}
	slices.Sort(values)
	return strings.Join(values, " "), nil
}
