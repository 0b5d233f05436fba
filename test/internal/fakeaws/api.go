package fakeaws

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// refusal is an error's code.
type refusal string

const validationError refusal = "ValidationError"

const zone = "us-east-1a"

// action writes the body of its result.
type action func(c *Cloud, form url.Values, body *strings.Builder) refusal

var (
	computeActions = map[string]action{
		"DescribeInstances": describeInstances, "DescribeInstanceAttribute": describeAttribute, "CreateTags": createTags, "TerminateInstances": terminateInstances,
		"RebootInstances": reboot,
	}
	otherActions = map[string]action{
		"DescribeAutoScalingGroups": describeGroups, "DescribeAutoScalingInstances": describeMembers, "DescribeScalingActivities": describeActivities,
		"DescribeLifecycleHooks": describeHooks, "DetachInstances": detach, "TerminateInstanceInAutoScalingGroup": terminateMember,
		"LaunchInstances": launchInstances,
		"GetCallerIdentity": func(c *Cloud, _ url.Values, body *strings.Builder) refusal {
			return write(body, "<Account>%s</Account>", c.account)
		},
	}
)

// ServeHTTP answers one request of the query protocol, whose envelope differs for EC2.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("Action")
	do, compute := computeActions[name]
	if !compute {
		do = otherActions[name]
	}
	var body strings.Builder
	var code refusal
	c.change(func() {
		c.requests[name]++
		if strings.Contains(r.Header.Get("Amz-Sdk-Request"), "attempt=1;") {
			c.calls[name]++
		}
		w.Header().Set("X-Amzn-Requestid", fmt.Sprint(name, "-", c.requests[name]))
		if code = refusal(c.failures[name]); do == nil {
			code = "InvalidAction"
		} else if code == "" {
			code = do(c, r.Form, &body)
		}
	})
	name = html.EscapeString(name)
	answer := fmt.Sprintf("<%[1]sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", name, body.String())
	switch detail := fmt.Sprintf("<Error><Code>%s</Code><Message>the simulated cloud says no</Message></Error>", code); {
	case code != "" && compute:
		w.WriteHeader(http.StatusBadRequest)
		answer = "<Response><Errors>" + detail + "</Errors></Response>"
	case code != "":
		w.WriteHeader(http.StatusBadRequest)
		answer = "<ErrorResponse>" + detail + "</ErrorResponse>"
	case compute:
		answer = fmt.Sprintf("<%[1]sResponse>%s</%[1]sResponse>", name, body.String())
	}
	_, _ = w.Write([]byte(answer)) // the client sees a short reply
}

func write(body *strings.Builder, format string, values ...string) refusal {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(value)
	}
	fmt.Fprintf(body, format, escaped...)
	return ""
}

// list reads the values of key, in which %d counts from 1.
func list(form url.Values, key string) []string {
	var values []string
	for i := 1; form.Has(fmt.Sprintf(key, i)); i++ {
		values = append(values, form.Get(fmt.Sprintf(key, i)))
	}
	return values
}

// passes applies the filters that are under a key such as "Filter.%d".
func passes(form url.Values, key, valuesKey, id string, tags map[string]string) bool {
	for i, name := range list(form, key+".Name") {
		values := list(form, fmt.Sprintf(key, i+1)+valuesKey)
		if !slices.ContainsFunc(values, func(value string) bool {
			_, tagged := tags[value]
			return name == "instance-id" && value == id || name == "tag-key" && tagged || strings.HasPrefix(name, "tag:") && tags[name[len("tag:"):]] == value
		}) {
			return false
		}
	}
	return true
}

func describeGroups(c *Cloud, form url.Values, body *strings.Builder) refusal {
	names := list(form, "AutoScalingGroupNames.member.%d")
	size, _ := strconv.Atoi(cmp.Or(form.Get("MaxRecords"), "50"))
	if size > 100 || len(names) > size {
		return validationError
	}
	groups := slices.DeleteFunc(slices.Clone(c.groups), func(group *Group) bool {
		return len(names) > 0 && !slices.Contains(names, group.Name) || !passes(form, "Filters.member.%d", ".Values.member.%d", "", group.Tags)
	})
	first, _ := strconv.Atoi(form.Get("NextToken"))
	if groups = groups[first:]; len(groups) > size {
		groups = groups[:size]
		write(body, "<NextToken>%s</NextToken>", strconv.Itoa(first+size))
	}
	write(body, "<AutoScalingGroups>")
	for _, group := range groups {
		writeGroup(c, group, body)
	}
	return write(body, "</AutoScalingGroups>")
}

func writeGroup(c *Cloud, group *Group, body *strings.Builder) {
	write(body, "<member><AutoScalingGroupName>%s</AutoScalingGroupName><DesiredCapacity>%s</DesiredCapacity>", group.Name, strconv.Itoa(group.Desired))
	write(body, "<LaunchTemplate><LaunchTemplateId>lt-1</LaunchTemplateId><Version>1</Version></LaunchTemplate>")
	most := group.Desired
	if !group.Full {
		most += 10
	}
	write(body, "<MinSize>0</MinSize><MaxSize>%s</MaxSize><SuspendedProcesses>", strconv.Itoa(most))
	for _, process := range group.Suspended {
		write(body, "<member><ProcessName>%s</ProcessName></member>", process)
	}
	write(body, "</SuspendedProcesses>")
	if group.TargetGroup != "" {
		write(body, "<TargetGroupARNs><member>%s</member></TargetGroupARNs>", group.TargetGroup)
	}
	write(body, "<Tags>")
	for _, key := range slices.Sorted(maps.Keys(group.Tags)) {
		write(body, "<member><Key>%s</Key><Value>%s</Value></member>", key, group.Tags[key])
	}
	write(body, "</Tags><Instances>")
	for _, instance := range c.instances {
		if instance.Group == group.Name {
			write(body, "<member><InstanceId>%s</InstanceId><LifecycleState>%s</LifecycleState></member>", instance.ID, instance.Lifecycle)
		}
	}
	write(body, "</Instances></member>")
}

func describeMembers(c *Cloud, form url.Values, body *strings.Builder) refusal {
	if instance := c.instance(form.Get("InstanceIds.member.1")); instance != nil && instance.Group != "" {
		write(body, "<AutoScalingInstances><member><InstanceId>%s</InstanceId><AutoScalingGroupName>%s</AutoScalingGroupName>"+
			"<LifecycleState>%s</LifecycleState></member></AutoScalingInstances>", instance.ID, instance.Group, instance.Lifecycle)
	}
	return ""
}

func describeActivities(c *Cloud, form url.Values, body *strings.Builder) refusal {
	if group := c.group(form.Get("AutoScalingGroupName")); group != nil && group.LaunchError != "" {
		write(body, "<Activities><member><Description>Launching a new EC2 instance.</Description><StatusCode>Failed</StatusCode>"+
			"<StatusMessage>%s</StatusMessage></member></Activities>", group.LaunchError)
	}
	return ""
}

func describeHooks(c *Cloud, form url.Values, body *strings.Builder) refusal {
	if group := c.group(form.Get("AutoScalingGroupName")); group != nil && group.TerminationHook != "" {
		write(body, "<LifecycleHooks><member><LifecycleHookName>%s</LifecycleHookName>"+
			"<LifecycleTransition>autoscaling:EC2_INSTANCE_TERMINATING</LifecycleTransition></member></LifecycleHooks>", group.TerminationHook)
	}
	return ""
}

// leave returns a member that is in service, and shrinks its group if the request says so.
func (c *Cloud) leave(id string, form url.Values) *Instance {
	instance := c.instance(id)
	if instance == nil || instance.Group == "" || instance.Lifecycle != "InService" || instance.Group != cmp.Or(form.Get("AutoScalingGroupName"), instance.Group) {
		return nil
	}
	if form.Get("ShouldDecrementDesiredCapacity") != "false" {
		c.group(instance.Group).Desired--
	}
	return instance
}

func detach(c *Cloud, form url.Values, _ *strings.Builder) refusal {
	instance := c.leave(form.Get("InstanceIds.member.1"), form)
	if instance == nil {
		return validationError
	}
	instance.Group = ""
	return ""
}

// terminateMember pays no heed to termination protection, as Auto Scaling does not.
func terminateMember(c *Cloud, form url.Values, _ *strings.Builder) refusal {
	instance := c.leave(form.Get("InstanceId"), form)
	if instance == nil {
		return validationError
	}
	if c.group(instance.Group).TerminationHook != "" {
		instance.Lifecycle = "Terminating:Wait"
	} else {
		instance.terminate()
	}
	return ""
}

func launchInstances(c *Cloud, form url.Values, _ *strings.Builder) refusal {
	group, token := c.group(form.Get("AutoScalingGroupName")), form.Get("ClientToken")
	switch {
	case c.tokens[token]:
		return ""
	case group == nil || group.Full || form.Get("AvailabilityZones.member.1") != zone:
		return validationError
	}
	if c.tokens[token] = true; group.LaunchError == "" || form.Get("RetryStrategy") == "retry-with-group-configuration" {
		requested, _ := strconv.Atoi(form.Get("RequestedCapacity"))
		group.Desired += requested
	}
	return ""
}

func reboot(c *Cloud, form url.Values, _ *strings.Builder) refusal {
	if c.instance(form.Get("InstanceId.1")) == nil {
		return instanceNotFound
	}
	return ""
}

func describeInstances(c *Cloud, form url.Values, body *strings.Builder) refusal {
	write(body, "<reservationSet>")
	for _, instance := range c.instances {
		if !passes(form, "Filter.%d", ".Value.%d", instance.ID, instance.Tags) {
			continue
		}
		write(body, "<item><ownerId>%s</ownerId><instancesSet><item><instanceId>%s</instanceId><instanceState><name>%s</name></instanceState>",
			c.account, instance.ID, instance.State)
		write(body, "<placement><availabilityZone>%s</availabilityZone></placement><launchTime>%s</launchTime><tagSet>", zone, instance.launchedAt.UTC().Format(time.RFC3339))
		for key, value := range instance.Tags {
			write(body, "<item><key>%s</key><value>%s</value></item>", key, value)
		}
		write(body, "</tagSet></item></instancesSet></item>")
	}
	return write(body, "</reservationSet>")
}

const instanceNotFound refusal = "InvalidInstanceID.NotFound"

func describeAttribute(c *Cloud, form url.Values, body *strings.Builder) refusal {
	instance := c.instance(form.Get("InstanceId"))
	if instance == nil {
		return instanceNotFound
	}
	return write(body, "<disableApiTermination><value>%s</value></disableApiTermination>", strconv.FormatBool(instance.TerminationProtection))
}

func createTags(c *Cloud, form url.Values, _ *strings.Builder) refusal {
	instance := c.instance(form.Get("ResourceId.1"))
	if instance == nil {
		return instanceNotFound
	}
	for i, key := range list(form, "Tag.%d.Key") {
		instance.Tags[key] = form.Get(fmt.Sprintf("Tag.%d.Value", i+1))
	}
	return ""
}

func terminateInstances(c *Cloud, form url.Values, _ *strings.Builder) refusal {
	instance := c.instance(form.Get("InstanceId.1"))
	switch {
	case instance == nil:
		return instanceNotFound
	case instance.TerminationProtection:
		return "OperationNotPermitted"
	}
	instance.terminate()
	return ""
}
