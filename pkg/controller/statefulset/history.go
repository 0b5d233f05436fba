package statefulset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

const (
	hashLabel = "controller.kubernetes.io/hash"
	// maxNamePrefix leaves room for the hash.
	maxNamePrefix = 223
)

func named(history []*revisions.Revision, name string) *revisions.Revision {
	if i := slices.IndexFunc(history, func(r *revisions.Revision) bool { return r.Name == name }); i >= 0 {
		return history[i]
	}
	return nil
}

// findRevisions sets the current and update revisions. The one that a template was once given stands whatever its
// bytes, since any other would restart every pod.
func (c *Controller) findRevisions(ctx context.Context, o *observed) (err error) {
	set, known := o.set, c.memory.Of(o.set)
	if known.template == set.Spec.TemplateDigest {
		o.update = named(o.history, known.revision)
	} else if set.Status.ObservedGeneration == set.Generation || set.DeletionTimestamp != nil {
		o.update = named(o.history, set.Status.UpdateRevision)
	}
	if o.update == nil && set.DeletionTimestamp != nil { // its revisions may have been collected already
		o.update = &revisions.Revision{}
		o.update.Name = set.Status.UpdateRevision
	} else if o.update == nil {
		if o.update, err = c.revisionOfTemplate(ctx, o); err != nil {
			return err
		}
	}
	o.current = cmp.Or(named(o.history, set.Status.CurrentRevision), o.update)
	o.sawChange = known.sawChange || known.revision != "" && known.revision != o.update.Name
	if known.backoff == nil || known.revision != o.update.Name { // a new template may be the cure
		known.backoff = backoff{}
	}
	known.template, known.revision, known.sawChange = set.Spec.TemplateDigest, o.update.Name, o.sawChange
	return nil
}

func (c *Controller) revisionOfTemplate(ctx context.Context, o *observed) (*revisions.Revision, error) {
	live, err := c.readSet(ctx, o.set)
	if err != nil {
		return nil, err
	}
	data, err := revisions.Data(live.Spec.Template, json.Unmarshal)
	if err != nil {
		return nil, err
	}
	if equal := revisions.Matching(o.history, workloadcache.DigestOf(data)); len(equal) > 0 {
		return equal[len(equal)-1], c.history.MakeNewest(ctx, o.history, equal[len(equal)-1])
	}
	if len(o.history) > 0 {
		newest := o.history[len(o.history)-1]
		if old, err := c.history.ReadData(ctx, newest); err != nil || sameButForDefaults(old, data) {
			return newest, err
		}
	}
	for ; ; o.collisions++ {
		hash := hashOf(data, o.collisions)
		name := o.set.Name[:min(len(o.set.Name), maxNamePrefix)] + "-" + hash
		revisionLabels := labels.Merge(live.Spec.Template.Labels, labels.Set{hashLabel: hash})
		revision, err := c.history.Create(ctx, o.set, o.history, name, revisionLabels, data)
		if !errors.Is(err, revisions.ErrCollision) {
			return revision, c.history.Report(c.config.Recorder, o.set, err)
		}
	}
}

// hashOf is stock's.
func hashOf(data []byte, collisions int32) string {
	hash := fnv.New32()
	_, _ = hash.Write(strconv.AppendInt(slices.Clip(data), int64(collisions), 10)) // it cannot fail
	return rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()), 10))
}

// templateDefaults are what the API server fills in, by the field's parent and name. An older release may not have.
var templateDefaults = map[[2]string]string{
	{"metadata", "creationTimestamp"}:              `null`, // written before 1.34
	{"spec", "dnsPolicy"}:                          `"ClusterFirst"`,
	{"spec", "restartPolicy"}:                      `"Always"`,
	{"spec", "schedulerName"}:                      `"default-scheduler"`,
	{"spec", "securityContext"}:                    `{}`,
	{"spec", "terminationGracePeriodSeconds"}:      `30`,
	{"spec", "volumeMode"}:                         `"Filesystem"`,
	{"containers", "terminationMessagePath"}:       `"/dev/termination-log"`,
	{"containers", "terminationMessagePolicy"}:     `"File"`,
	{"initContainers", "terminationMessagePath"}:   `"/dev/termination-log"`,
	{"initContainers", "terminationMessagePolicy"}: `"File"`,
	{"ports", "protocol"}:                          `"TCP"`,
	{"fieldRef", "apiVersion"}:                     `"v1"`,
	{"hostPath", "type"}:                           `""`,
}

// sameButForDefaults compares the data of two revisions. It must not let 1Gi equal 1073741824, as stock does not.
func sameButForDefaults(a, b []byte) bool {
	var treeA, treeB any
	return json.Unmarshal(a, &treeA) == nil && json.Unmarshal(b, &treeB) == nil &&
		reflect.DeepEqual(withoutDefaults("", treeA), withoutDefaults("", treeB))
}

func withoutDefaults(name string, tree any) any {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			withoutDefaults(name, item)
		}
	case map[string]any:
		for key, value := range tree {
			if standard, has := templateDefaults[[2]string{name, key}]; !has {
				withoutDefaults(key, value)
			} else if encoded, _ := json.Marshal(value); string(encoded) == standard {
				delete(tree, key)
			}
		}
	}
	return tree
}
