package noderepair

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	surveyPeriod = time.Minute
	surveyRetry  = 15 * time.Second
	// surveySpacing bounds the surveys that new Nodes ask for.
	surveySpacing = 2 * time.Second
	// mostInspections bounds the overdue machines that one survey looks into.
	mostInspections = 10
	// providerTimeout is the longest that a read or a write can be in flight.
	providerTimeout = 15 * time.Second
)

// syncSurvey has a queue of its own, so that a slow provider delays no record.
func (e *engine) syncSurvey(ctx context.Context, key cache.ObjectName) error {
	defer e.records.Add(onlyKey)
	p := e.compiler.compile(e.cluster.cachedPolicies()).named(key.Name)
	if p == nil || p.invalid != nil {
		e.inventories.set(key.Name, nil)
		return nil
	}
	previous := e.inventories.of(policies{p})[p.Name]
	if previous == nil {
		previous = &inventory{}
	}
	clock := &alarm{now: e.clock.Now()}
	inv, err := e.survey(ctx, p, previous, clock)
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Could not survey the policy's machines", "err", err)
		inv = new(*previous)
		inv.err = err
		clock.before(clock.now.Add(e.jitter(surveyRetry)))
	}
	inv.scope = p.Spec.Provider
	e.inventories.set(p.Name, inv)
	clock.before(clock.now.Add(surveyPeriod))
	e.surveys.AddAfter(key, clock.next.Sub(clock.now))
	return nil
}

func jitter(delay time.Duration) time.Duration { return wait.Jitter(delay, 1) }

func (e *engine) survey(ctx context.Context, p *policy, previous *inventory, clock *alarm) (*inventory, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*providerTimeout)
	defer cancel()
	provider, err := e.provider(ctx, p.Spec.Provider)
	if err != nil {
		return nil, err
	}
	survey, err := provider.Survey(ctx)
	if err != nil {
		return nil, err
	}
	inv := newInventory(survey, provider.Identify, clock.now)
	inspections := 0
	for _, member := range e.unregistered(inv) {
		absent, known := previous.absent[member.ID]
		if !known {
			absent.since = clock.now
		}
		if absent.inspected == nil && !clock.before(absent.since.Add(p.Spec.RegistrationTimeout.Value())) && inspections < mostInspections {
			inspections++
			// The next survey tries again, and until then the member is not called unregistered.
			if inspection, err := provider.Inspect(ctx, Target{Machine: member.ID, Group: member.Group}); err == nil && inspection.Machine.State == Running {
				absent.inspected = &inspection.Machine
			}
		}
		if absent.inspected != nil {
			e.census.Lock()
			absent.spared = e.census.lookalike(absent.inspected, inv.identify) != ""
			e.census.Unlock()
		}
		inv.absent[member.ID] = absent
	}
	return inv, nil
}

// unregistered compares members with all Nodes, and not only the policy's.
func (e *engine) unregistered(inv *inventory) []*Machine {
	e.census.Lock()
	defer e.census.Unlock()
	var members []*Machine
	for _, group := range inv.Groups {
		for i := range group.Members {
			if member := &group.Members[i]; member.State == Running && member.Obstacle == "" && len(e.census.nodesOf(member.ProviderID, inv.identify)) == 0 {
				members = append(members, member)
			}
		}
	}
	return members
}
