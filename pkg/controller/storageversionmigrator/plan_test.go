package storageversionmigrator

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// migration has the conditions that state names, and with the word "pinned" a resource version.
func migration(name string, created int64, state string) *Migration {
	m := &Migration{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)}}
	for word := range strings.FieldsSeq(state) {
		if word == "pinned" {
			m.Status.ResourceVersion = "1"
		} else {
			m.Status.Conditions = append(m.Status.Conditions, metav1.Condition{Type: word, Status: metav1.ConditionTrue})
		}
	}
	return m
}

func TestStepOf(t *testing.T) {
	for state, want := range map[string]Step{
		"": Start, "Running": Pin, "Running pinned": Rewrite, "Running pinned Succeeded": Finish, "Running Failed": Finish, "pinned Succeeded": Done, "Failed": Done,
	} {
		if have := StepOf(migration("a", 0, state)); have != want {
			t.Errorf("%q: want step %d, have %d", state, want, have)
		}
	}
}

func TestNext(t *testing.T) {
	for want, migrations := range map[string][]*Migration{
		"older":     {migration("a", 2, ""), migration("older", 1, "")},
		"by-name":   {migration("c", 1, ""), migration("by-name", 1, "")},
		"under-way": {migration("a", 1, ""), migration("under-way", 2, "Running")},
		"open":      {migration("a", 1, "Succeeded"), migration("open", 2, "")},
		"":          {migration("a", 1, "Failed")},
	} {
		if have := Next(migrations); (have == nil) != (want == "") || have != nil && have.Name != want {
			t.Errorf("want %q, have %v", want, have)
		}
	}
}

func TestStoredVersionsShrinkOnlyAfterAWholeMigration(t *testing.T) {
	for name, test := range map[string]struct {
		migrating  metav1.ConditionStatus
		generation int64
		succeeded  bool
		want       string
	}{
		"a success":          {"True", 1, true, "MigrationSucceeded [v2]"},
		"a failure":          {"True", 1, false, "MigrationFailed [v1 v2]"},
		"a change meanwhile": {"True", 2, true, "MigrationSucceeded [v1 v2]"},
		"finished already":   {"False", 1, true, ""},
	} {
		d := &crd{
			ObjectMeta: metav1.ObjectMeta{Generation: test.generation},
			Spec:       crdSpec{Versions: []crdVersion{{Name: "v1"}, {Name: "v2", Storage: true}}},
			Status:     crdStatus{StoredVersions: []string{"v1", "v2"}, Conditions: []metav1.Condition{{Type: migrating, Status: test.migrating, ObservedGeneration: 1}}},
		}
		var have string
		if status := d.finished(test.succeeded); status != nil {
			have = fmt.Sprint(status.Conditions[0].Reason, " ", status.StoredVersions)
		}
		if have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
		if marked := test.migrating == "True" && test.generation == 1; (d.started("a") == nil) != marked {
			t.Errorf("%s: a start gives %+v", name, d.started("a"))
		}
	}
}

func TestTransient(t *testing.T) {
	answer := func(code int) error {
		return apierrors.NewGenericServerResponse(code, "PATCH", schema.GroupResource{}, "a", "", 0, true)
	}
	for err, want := range map[error]bool{
		errors.New("connection reset"): true, answer(429): true, answer(500): true, answer(503): true, answer(401): true, answer(404): true,
		answer(400): false, answer(403): false, answer(422): false,
	} {
		if transient(err) != want {
			t.Errorf("%v: want %t", err, want)
		}
	}
}
