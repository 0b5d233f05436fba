package pusher

import (
	"context"
	"encoding/json"
	"errors"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

// API is MidoNet's REST API. An error that is none of those below leaves it
// unknown whether a write took effect.
type API interface {
	// Get reads a resource of any kind but PortLink.
	Get(ctx context.Context, id midonetv1.ResourceID) (Object, error)
	// Rules returns the IDs of a chain's rules, in the order in which they run.
	Rules(ctx context.Context, chain string) ([]string, error)
	Create(ctx context.Context, id midonetv1.ResourceID, body Object) error
	// Update replaces a TunnelZone, Router, Bridge or Port.
	Update(ctx context.Context, id midonetv1.ResourceID, body Object) error
	Delete(ctx context.Context, id midonetv1.ResourceID) error
}

// The answers with which MidoNet declines a request.
var (
	// ErrNotFound is about the resource, or about one that it refers to.
	ErrNotFound = errors.New("not found")
	// ErrConflict does not prove that the resource exists: a lost race gives it too.
	ErrConflict = errors.New("conflict")
	// ErrRefused is any other fault that MidoNet finds with a request.
	ErrRefused = errors.New("refused")
)

// Object is a resource's body. Values stay as they came, so that those of others survive an update.
type Object map[string]json.RawMessage

// Text returns the string under key, or "" if there is none.
func (o Object) Text(key string) string {
	var text string
	_ = json.Unmarshal(o[key], &text) // any other value leaves it empty
	return text
}
