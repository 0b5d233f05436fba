package manager

import (
	"context"

	"github.com/reeve-k8s/reeve/staging/roster"
)

// Controller is what a start function returns.
type Controller interface {
	// Run is called at most once, on the leader, with synced caches. When ctx
	// ends it joins its workers, removes its handlers and returns.
	Run(ctx context.Context) error
}

// StartFunc builds a controller. It is called on every replica, and again
// after each stop, so it writes nothing and starts no goroutine.
type StartFunc func(ctx context.Context, cc ControllerContext) (Controller, error)

// Descriptor is one row of a Table.
type Descriptor = roster.Row[StartFunc]

// Table lists a manager's controllers.
type Table = roster.Table[StartFunc]
