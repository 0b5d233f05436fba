package controllers

import (
	"slices"
	"strings"

	"github.com/reeve-k8s/reeve/staging/roster"
)

// Row is a controller, to a program that starts none. It has no functions, rules or owned fields.
type Row = roster.Row[struct{}]

// Set is some of the controllers, in the table's order.
type Set []Row

// All returns every controller.
func All() Set { return Set(slices.Clone(catalog)) }

// Help describes --controllers.
func Help() string { return catalog.Help() }

// Choose returns the controllers that a value of --controllers turns on.
func Choose(list []string) (Set, error) {
	choices, err := catalog.Choose("controllers", list)
	return All().Where(func(row Row) bool { return choices[row.Name] != roster.Off }), err
}

// Where returns the controllers that pass a test.
func (s Set) Where(test func(Row) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(row Row) bool { return !test(row) })
}

// InStock returns those that kube-controller-manager also has.
func (s Set) InStock() Set { return s.Where(func(row Row) bool { return row.InStock }) }

// Has reports whether the set has any of these controllers.
func (s Set) Has(names ...string) bool {
	return slices.ContainsFunc(s, func(row Row) bool { return slices.Contains(names, row.Name) })
}

// Names lists the set.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, row := range s {
		names[i] = row.Name
	}
	return names
}

// Flag returns a value of --controllers that means the set, with a group's name for all of its members.
// A gated one may be missing: sets that are read from a cluster lack those that it does not serve.
func (s Set) Flag() string {
	words := s.Names()
	for _, group := range []string{MidoNetGroup, roster.BuiltinGroup} {
		members := ChooseNamed([]string{group}).Where(func(row Row) bool { return !row.Gated() || s.Has(row.Name) })
		if rest := slices.DeleteFunc(
			slices.Clone(words),
			func(name string) bool { return members.Has(name) },
		); len(
			words,
		)-len(
			rest,
		) == len(
			members,
		) {
			words = slices.Concat(rest, []string{group})
		}
	}
	return strings.Join(words, ",")
}

// Named returns the row of one of this package's constants.
func Named(name string) Row { return All().Where(func(row Row) bool { return row.Name == name })[0] }

// ChooseNamed returns those that a value of --controllers turns on by their name or group. A bad value has none.
func ChooseNamed(list []string) Set {
	choices, _ := catalog.Choose("controllers", list)
	return All().Where(func(row Row) bool { return choices[row.Name] == roster.Named })
}

// OnlyAddOns reports whether a value of --controllers mentions some add-ons, and nothing else.
// In kube-controller-manager's place, such a list adds to the default "*" and does not replace it.
func OnlyAddOns(list []string) bool {
	items := roster.ListItems(list)
	return len(items) > 0 && !slices.ContainsFunc(items, func(item string) bool {
		named := ChooseNamed([]string{strings.TrimPrefix(item, "-")})
		return len(named) == 0 || len(named.InStock()) > 0
	})
}
