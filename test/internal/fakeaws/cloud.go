// Package fakeaws is a simulated cloud on loopback. It speaks as much of EC2's and
// Auto Scaling's protocol as node repair uses, and can be slow or fail, which moto cannot.
package fakeaws

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Group is an Auto Scaling group.
type Group struct {
	Name    string
	Desired int
	Tags    map[string]string
	// Slow keeps its instances shutting down until a test ends that.
	Slow bool
	// LaunchError makes launches fail.
	LaunchError string
	// Suspended are the names of processes.
	Suspended []string
	// Full groups are at their maximum size.
	Full bool
	// TargetGroup sends traffic to the members that are in service, and to no other instance.
	TargetGroup string
	// TerminationHook keeps a member that the group ends running, until a test ends that.
	TerminationHook string
	// Boot, if set, is called for each instance that is launched.
	Boot func(instanceID string)
}

// Instance is an EC2 instance.
type Instance struct {
	ID, Group string
	// State is EC2's, and Lifecycle the group's.
	State, Lifecycle      string
	Tags                  map[string]string
	TerminationProtection bool
	slow                  bool
	launchedAt            time.Time
}

// Cloud is one account in one region.
type Cloud struct {
	server *httptest.Server

	mu        sync.Mutex
	account   string
	groups    []*Group
	instances []*Instance
	booting   []func()
	failures  map[string]string
	requests  map[string]int
	calls     map[string]int
	// tokens are those that LaunchInstances has seen.
	tokens map[string]bool
}

// Start returns an empty cloud. The caller must Close it.
func Start() *Cloud {
	c := &Cloud{account: "111111111111", failures: map[string]string{}, requests: map[string]int{}, calls: map[string]int{}, tokens: map[string]bool{}}
	c.server = httptest.NewServer(c)
	return c
}

// Close stops the server.
func (c *Cloud) Close() { c.server.Close() }

// URL is the endpoint of every service.
func (c *Cloud) URL() string { return c.server.URL }

// Variables point the SDK at an endpoint with dummy keys, and away from any other address or file.
func Variables(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

// change lets groups launch afterwards. Boot runs outside the lock.
func (c *Cloud) change(do func()) {
	c.mu.Lock()
	do()
	for _, group := range c.groups {
		for missing := group.Desired - len(c.inService(group.Name)); missing > 0 && group.LaunchError == "" && !slices.Contains(group.Suspended, "Launch"); missing-- {
			c.launch(group)
		}
	}
	booting := c.booting
	c.booting = nil
	c.mu.Unlock()
	for _, boot := range booting {
		boot()
	}
}

func (c *Cloud) launch(group *Group) {
	id := fmt.Sprintf("i-%017x", len(c.instances)+1)
	c.instances = append(c.instances, &Instance{
		ID: id, Group: group.Name, State: "running", Lifecycle: "InService", Tags: map[string]string{}, slow: group.Slow, launchedAt: time.Now(),
	})
	if boot := group.Boot; boot != nil {
		c.booting = append(c.booting, func() { boot(id) })
	}
}

func (c *Cloud) inService(group string) []string {
	var ids []string
	for _, instance := range c.instances {
		if instance.Group == group && !strings.HasPrefix(instance.Lifecycle, "Terminating") {
			ids = append(ids, instance.ID)
		}
	}
	return ids
}

func (c *Cloud) group(name string) *Group {
	if i := slices.IndexFunc(c.groups, func(g *Group) bool { return g.Name == name }); i >= 0 {
		return c.groups[i]
	}
	return nil
}

func (c *Cloud) instance(id string) *Instance {
	if i := slices.IndexFunc(c.instances, func(i *Instance) bool { return i.ID == id }); i >= 0 {
		return c.instances[i]
	}
	return nil
}

// AddGroup launches a group, and returns its instances' IDs.
func (c *Cloud) AddGroup(group Group) []string {
	c.change(func() { c.groups = append(c.groups, &group) })
	return c.Members(group.Name)
}

// AddInstance adds one that the cloud has not launched.
func (c *Cloud) AddInstance(instance Instance) {
	c.change(func() { c.instances = append(c.instances, &instance) })
}

// Members returns the IDs of a group's instances that are not terminating.
func (c *Cloud) Members(group string) (ids []string) {
	c.change(func() { ids = c.inService(group) })
	return ids
}

// EditGroup reads or changes a group.
func (c *Cloud) EditGroup(name string, edit func(*Group)) { c.change(func() { edit(c.group(name)) }) }

// EditInstance changes an instance.
func (c *Cloud) EditInstance(id string, edit func(*Instance)) {
	c.change(func() { edit(c.instance(id)) })
}

// State returns EC2's state of an instance.
func (c *Cloud) State(id string) (state string) {
	c.change(func() { state = c.instance(id).State })
	return state
}

// Finish ends an instance that is shutting down, or waits for a hook.
func (c *Cloud) Finish(id string) { c.EditInstance(id, (*Instance).finish) }

func (i *Instance) finish() {
	if i.State == "shutting-down" || i.Lifecycle == "Terminating:Wait" {
		i.State, i.Group = "terminated", ""
	}
}

func (i *Instance) terminate() {
	if i.State != "terminated" {
		i.State, i.Lifecycle = "shutting-down", "Terminating"
	}
	if !i.slow {
		i.finish()
	}
}

// SwitchAccount stands for credentials of another account, which has nothing in it.
func (c *Cloud) SwitchAccount() {
	c.change(func() { c.account, c.groups, c.instances = "222222222222", nil, nil })
}

// Fail answers an action with an error code from now on, or with "" no longer.
func (c *Cloud) Fail(action, code string) { c.change(func() { c.failures[action] = code }) }

// Calls is Requests for one action, without the SDK's retries.
func (c *Cloud) Calls(action string) (count int) {
	c.change(func() { count = c.calls[action] })
	return count
}

// Requests counts the requests so far, by action.
func (c *Cloud) Requests() (counts map[string]int) {
	c.change(func() { counts = maps.Clone(c.requests) })
	return counts
}
