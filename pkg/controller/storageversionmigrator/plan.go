package storageversionmigrator

import (
	"cmp"
	"slices"

	migrationv1 "k8s.io/api/storagemigration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Migration is a StorageVersionMigration. Its versions have the same fields.
type Migration = migrationv1.StorageVersionMigration

// Step is what a migration needs next. Each is stored, so another manager can go on from it.
type Step int

// The steps, in their order.
const (
	// Start marks the CRD, if there is one, and then the migration as running.
	Start Step = iota
	// Pin stores the version after which objects need no rewrite.
	Pin
	// Rewrite patches the older objects, and stores the outcome.
	Rewrite
	// Finish tells the CRD the outcome, and then marks the migration as no longer running.
	Finish
	Done
)

func has(migration *Migration, condition migrationv1.MigrationConditionType) bool {
	return meta.IsStatusConditionTrue(migration.Status.Conditions, string(condition))
}

// StepOf returns what a migration needs next, once it is its turn.
func StepOf(migration *Migration) Step {
	ended := has(migration, migrationv1.MigrationSucceeded) || has(migration, migrationv1.MigrationFailed)
	switch running := has(migration, migrationv1.MigrationRunning); {
	case ended && running:
		return Finish
	case ended:
		return Done
	case !running:
		return Start
	case migration.Status.ResourceVersion == "":
		return Pin
	}
	return Rewrite
}

// Next returns the one of a resource's migrations whose turn it is, or nil: the furthest along, and then the oldest.
func Next(migrations []*Migration) *Migration {
	open := slices.DeleteFunc(slices.Clone(migrations), func(m *Migration) bool { return StepOf(m) == Done })
	if len(open) == 0 {
		return nil
	}
	return slices.MinFunc(open, func(a, b *Migration) int {
		return cmp.Or(
			cmp.Compare(StepOf(b), StepOf(a)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Name, b.Name),
		)
	})
}
