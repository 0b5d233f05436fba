package catalog

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	widgets = schema.GroupVersionResource{Group: "a.example", Version: "v1", Resource: "widgets"}
	gadgets = schema.GroupVersionResource{Group: "b.example", Version: "v1", Resource: "gadgets"}
)

func serving(resources ...schema.GroupVersionResource) answer {
	var a answer
	for _, resource := range resources {
		version := resource.GroupVersion().String()
		a.groups = append(a.groups, &metav1.APIGroup{Name: resource.Group, Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: version, Version: resource.Version}}})
		a.lists = append(a.lists, &metav1.APIResourceList{GroupVersion: version, APIResources: []metav1.APIResource{{Name: resource.Resource}}})
	}
	return a
}

func (a answer) failing(resource schema.GroupVersionResource) answer {
	a.failed = map[schema.GroupVersion]error{resource.GroupVersion(): errors.New("unavailable")}
	return a
}

func catalogAfter(answers ...answer) *Catalog {
	c := &Catalog{}
	for _, a := range answers {
		c.current.Store(c.current.Load().next(a))
	}
	return c
}

func TestAViewIsOutdatedOnlyByACertainChangeToWhatItAsked(t *testing.T) {
	for name, test := range map[string]struct {
		next answer
		want bool
	}{
		"it goes":                   {next: serving(gadgets), want: true},
		"another goes":              {next: serving(widgets)},
		"its group fails":           {next: serving(gadgets).failing(widgets)},
		"it goes and another fails": {next: serving().failing(gadgets), want: true},
		"the server is starting":    {next: answer{incomplete: true}},
	} {
		c := catalogAfter(serving(widgets, gadgets))
		view := c.NewView()
		if err := view.Require(widgets); err != nil {
			t.Fatal(err)
		}
		// Twice, since a kept answer must also outlive the next failure.
		c.current.Store(c.current.Load().next(test.next).next(test.next))
		if have := view.Outdated(); have != test.want {
			t.Errorf("%s: outdated is %t", name, have)
		}
	}
}

func TestAGroupThatNeverAnsweredIsNotCalledMissing(t *testing.T) {
	if err := catalogAfter(serving().failing(widgets)).NewView().Require(widgets); err == nil || !strings.Contains(err.Error(), "unavailable") {
		t.Errorf("The reason is %v", err)
	}
}

func TestAServerThatIsNotReadyCanStillAdd(t *testing.T) {
	later, sprockets := serving(widgets), widgets.GroupVersion().WithResource("sprockets")
	later.lists[0].APIResources = append(later.lists[0].APIResources, metav1.APIResource{Name: sprockets.Resource})
	later.incomplete = true
	if err := catalogAfter(serving(widgets), later).NewView().Require(sprockets); err != nil {
		t.Error(err)
	}
}
