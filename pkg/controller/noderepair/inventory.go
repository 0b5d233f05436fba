package noderepair

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// inventory is the latest survey of one policy's scope, which all its records
// share. It does not change once it is published.
type inventory struct {
	Survey
	scope v1alpha1.Provider
	// taken is when the last good survey began. It is zero if there has been none.
	taken time.Time
	// err is set while surveys fail.
	err error

	identify     identifier
	groups       map[string]*Group
	byID         map[string]*Machine
	byProviderID map[string]*Machine
	// absent are the running members that have no Node, by ID.
	absent map[string]absence
}

// absence is a member without a Node. Its clock is in memory, so a new leader waits afresh.
type absence struct {
	since time.Time
	// inspected is set once it is overdue, and holds its aliases.
	inspected *Machine
	// spared is whether a Node seems to be on it all the same.
	spared bool
}

func newInventory(survey Survey, identify identifier, taken time.Time) *inventory {
	inv := &inventory{
		Survey: survey, taken: taken, identify: identify,
		groups: map[string]*Group{}, byID: map[string]*Machine{}, byProviderID: map[string]*Machine{}, absent: map[string]absence{},
	}
	for i := range survey.Groups {
		group := &survey.Groups[i]
		inv.groups[group.Name] = group
		for j := range group.Members {
			member := &group.Members[j]
			inv.byID[member.ID] = member
			// Bare metal gives a providerID to the next Machine while the last is still ending.
			if other := inv.byProviderID[member.ProviderID]; other == nil || !other.State.alive() {
				inv.byProviderID[member.ProviderID] = member
			}
		}
	}
	return inv
}

func (inv *inventory) known() bool { return inv != nil && !inv.taken.IsZero() }

// locate returns the member that has a Node's providerID.
func (inv *inventory) locate(providerID string) (*Machine, error) {
	if providerID == "" {
		return nil, errors.New("the Node has no providerID")
	}
	id, err := inv.identify(providerID)
	if err != nil {
		return nil, err
	}
	if member := inv.byProviderID[id]; member != nil {
		return member, nil
	}
	return nil, fmt.Errorf("no group of the policy has a member with providerID %q", providerID)
}

// inventories holds each policy's.
type inventories struct {
	mu       sync.Mutex
	byPolicy map[string]*inventory
}

func (i *inventories) set(policy string, inv *inventory) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.byPolicy == nil {
		i.byPolicy = map[string]*inventory{}
	}
	if i.byPolicy[policy] = inv; inv == nil {
		delete(i.byPolicy, policy)
	}
}

// of returns the inventories that are of the policies' present scopes.
func (i *inventories) of(all policies) map[string]*inventory {
	i.mu.Lock()
	defer i.mu.Unlock()
	current := make(map[string]*inventory, len(all))
	for _, p := range all {
		if inv := i.byPolicy[p.Name]; inv != nil && reflect.DeepEqual(&inv.scope, &p.Spec.Provider) {
			current[p.Name] = inv
		}
	}
	return current
}

// ageLeft returns how long it is until a policy's inventory has reached an age.
func (i *inventories) ageLeft(policy string, age time.Duration, now time.Time) time.Duration {
	i.mu.Lock()
	defer i.mu.Unlock()
	if inv := i.byPolicy[policy]; inv.known() {
		return inv.taken.Add(age).Sub(now)
	}
	return 0
}
