package gameserveringress

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// denyList matches the annotation keys that are not passed through.
type denyList []*regexp.Regexp

// newDenyList compiles patterns in which * and ? also match a slash, so that
// "*snippet*" catches a key with a prefix.
func newDenyList(patterns []string) denyList {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	var list denyList
	for _, pattern := range patterns {
		list = append(list, regexp.MustCompile("(?i)^"+wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))+"$"))
	}
	return list
}

func (d denyList) denies(key string) bool {
	return slices.ContainsFunc(d, func(pattern *regexp.Regexp) bool { return pattern.MatchString(key) })
}

// passThrough returns the annotations that have prefix, without it and with
// their templates filled in.
func (r *reader) passThrough(prefix string, port int32) (map[string]string, error) {
	passed := map[string]string{}
	templates := newRenderer(r.gameServer.Name, port)
	for _, source := range slices.Sorted(maps.Keys(r.gameServer.Annotations)) {
		key, isFor := strings.CutPrefix(source, prefix)
		switch {
		case !isFor:
			continue
		case len(validation.IsQualifiedName(strings.ToLower(key))) > 0:
			return nil, invalid(source, "%q is not a valid annotation key", key)
		case key == recordKey:
			r.warn(source, "is skipped, since the controller keeps its own record under %s", key)
			continue
		case r.denied.denies(key):
			r.warn(source, "is skipped, since the administrator has denied it")
			continue
		}
		value, err := templates.render(r.gameServer.Annotations[source])
		if errors.As(err, new(executionError)) {
			r.warn(source, "%v", err)
		} else if err != nil {
			return nil, invalid(source, "%v", err)
		}
		passed[key] = value
	}
	return passed, nil
}
