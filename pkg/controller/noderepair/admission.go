package noderepair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// onlyKey is the key of the two queues that each plan for all policies at once.
var onlyKey = cache.ObjectName{Name: "all"}

const (
	// mostRecordWrites keeps the thousands of records of an outage from delaying the next plan.
	mostRecordWrites = 50
	cacheRetry       = time.Second
)

// syncRecords plans from the caches, and leaves a plan that would admit to syncAdmission.
func (e *engine) syncRecords(ctx context.Context, key cache.ObjectName) error {
	if !e.cluster.cachesShowOwnWrites() {
		e.records.AddAfter(key, cacheRetry)
		return nil
	}
	plan := e.planFrom(e.cluster.cachedPolicies(), e.cluster.cachedRepairs(), e.census)
	e.latest.Store(&plan.report)
	if next := plan.clock.next; !next.IsZero() {
		e.records.AddAfter(key, next.Sub(e.clock.Now()))
	}
	for _, policy := range slices.Compact(plan.surveys) {
		e.surveys.AddAfter(cache.ObjectName{Name: policy}, e.inventories.ageLeft(policy, surveySpacing, plan.clock.now))
	}
	if len(plan.admissions) > 0 {
		e.admissions.Add(key)
		plan = &agenda{creations: plan.creations}
	}
	return e.carryOut(ctx, plan)
}

// syncAdmission plans from the API server. So no limit rests on a cache, on the
// last leader's writes being visible, or on a reply having arrived. It has a
// queue of its own, so that its list of all Nodes delays no new record.
func (e *engine) syncAdmission(ctx context.Context, _ cache.ObjectName) error {
	nodes, err := e.cluster.listNodes(ctx)
	if err != nil {
		return err
	}
	sources, err := e.cluster.listPolicies(ctx)
	if err != nil {
		return err
	}
	repairs, err := e.cluster.listRepairs(ctx)
	if err != nil {
		return err
	}
	plan := e.planFrom(sources, repairs, newCensus(nodes))
	plan.creations = nil // only the census that has watched the Nodes knows when their stretches began
	return e.carryOut(ctx, plan)
}

func (e *engine) planFrom(sources []*v1alpha1.NodeRepairPolicy, repairs []*v1alpha1.NodeRepair, nodes *census) *agenda {
	o := &overview{now: e.clock.Now(), quietSince: e.quietSince(), policies: e.compiler.compile(sources), repairs: repairs, nodes: nodes}
	o.inventories = e.inventories.of(o.policies)
	nodes.Lock()
	defer nodes.Unlock()
	nodes.follow(o.policies, o.now)
	return planAdmission(o)
}

// carryOut writes policies first, since a record may go only once its policy's status has counted it.
func (e *engine) carryOut(ctx context.Context, plan *agenda) error {
	var errs []error
	behind := sets.New[string]()
	for _, status := range plan.statuses {
		if err := e.cluster.updatePolicyStatus(ctx, status.old, status.new); err != nil {
			behind.Insert(status.old.Name)
			errs = append(errs, fmt.Errorf("updating the status of policy %s: %w", status.old.Name, err))
			continue
		}
		e.announcePolicy(status.old, status.new)
	}

	writes := 0
	write := func(repair *v1alpha1.NodeRepair, do func() error) {
		if behind.Has(repair.Spec.Policy) {
			return
		}
		if writes++; writes > mostRecordWrites {
			return
		}
		if err := do(); err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("writing record %s: %w", repair.Name, err))
		}
	}
	update := func(edits []edit[v1alpha1.NodeRepair]) {
		for _, change := range edits {
			write(change.old, func() error { _, err := e.saveStatus(ctx, change.old, &change.new.Status); return err })
		}
	}
	update(plan.admissions)
	for _, c := range plan.creations {
		write(c.repair, func() error { return e.create(ctx, c) })
	}
	for _, repair := range plan.deletions {
		write(repair, func() error { return e.cluster.deleteRepair(ctx, repair) })
	}
	update(plan.updates)
	return errors.Join(errs...)
}

// create checks the Node first. A record vouches for an unbroken stretch of ill
// health, and a cache that lags may not show the break yet. Its event will come.
func (e *engine) create(ctx context.Context, c creation) error {
	if c.node != nil {
		if live, err := e.cluster.getNode(ctx, c.node.Name); err != nil || live == nil || !sameForRepair(live, c.node) {
			return err
		}
	}
	return e.cluster.createRepair(ctx, c.repair)
}
