package why

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// The API server's words for a refused write. Controllers pass them on in conditions and events.
var (
	webhookFailed   = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	webhookDenied   = regexp.MustCompile(`admission webhook "[^"]+" denied the request.*`)
	quotaExceeded   = regexp.MustCompile(`exceeded quota: ([a-z0-9.-]+), requested: (\S+), used: `)
	quotaUnknown    = regexp.MustCompile(`status unknown for quota: ([a-z0-9.-]+)`)
	quotaNeedsLimit = regexp.MustCompile(`failed quota: ([a-z0-9.-]+): must specify (.*)`)
	computeKey      = regexp.MustCompile(`(?:^|; )(?:(limits|requests)\.)?(cpu|memory) for: `)
	accountMissing  = regexp.MustCompile(`serviceaccount "([a-z0-9.-]+)" not found`)
	priorityMissing = regexp.MustCompile(`no PriorityClass with name ([a-z0-9.-]+) was found`)
	runtimeMissing  = regexp.MustCompile(`RuntimeClass "([a-z0-9.-]+)" not found`)
	podSecurity     = regexp.MustCompile(`violates PodSecurity "([a-z]+):`)
	refusedObject   = regexp.MustCompile(`^.*?"[^"]*" is (forbidden|invalid): `)
)

const runtimeClass = `{"apiVersion":"node.k8s.io/v1","kind":"RuntimeClass",` +
	`"metadata":{"name":"%s"},"handler":"HANDLER"}`

// refusal follows the API server's refusal of a write, which said passes on, to what is behind it.
func (q *inquiry) refusal(said Cause, owner metav1.Object, message string) Cause {
	namespace := owner.GetNamespace()
	var m []string
	matches := func(pattern *regexp.Regexp) bool {
		m = pattern.FindStringSubmatch(message)
		return m != nil
	}
	switch {
	case matches(webhookDenied): // first, since its words are anybody's
		return said.titled("%s", m[0])
	case matches(webhookFailed):
		return said.from(q.failedWebhook(m[1]))
	case matches(quotaExceeded):
		return said.from(q.exceededQuota(namespace, m[1], m[2]))
	case matches(quotaUnknown):
		return said.from(q.blame(quotaController))
	case matches(quotaNeedsLimit):
		return said.from(
			because("QuotaNeedsResources", "quota %s/%s admits only pods that state what it limits", namespace, m[1]).shared().
				try("%s", q.change(workloadOf(owner), "set resources", resourceFlags(m[2]))),
		)
	case matches(accountMissing):
		return said.from(stillMissing(q, accounts, "ServiceAccount", cache.NewObjectName(namespace, m[1]),
			q.absentAccount(namespace, m[1])))
	case matches(priorityMissing):
		return said.from(stillMissing(q, priorityClasses, "PriorityClass", cache.ObjectName{Name: m[1]},
			because("PriorityClassMissing", "PriorityClass %s does not exist", m[1]).shared().
				try("kubectl create priorityclass %s --value=PRIORITY", m[1])))
	case matches(runtimeMissing):
		return said.from(stillMissing(q, runtimeClasses, "RuntimeClass", cache.ObjectName{Name: m[1]},
			because("RuntimeClassMissing", "RuntimeClass %s does not exist", m[1]).shared().
				try(`echo '`+runtimeClass+`' | kubectl create -f -  # if the Nodes' runtime has such a handler`, m[1])))
	case matches(podSecurity):
		return said.from(because("PodSecurity", "namespace %s enforces the Pod Security level %s", namespace, m[1]).shared().
			try("%s  # make the pods meet it", q.change(workloadOf(owner), "edit", "")))
	case matches(refusedObject): // each try has a new pod's name
		return said.titled("the API server refuses a write in namespace %s: %s", namespace, message[len(m[0]):])
	}
	return said
}

// stillMissing looks up what a refusal has called missing, since the refusal may be old.
func stillMissing[T interface {
	metav1.Object
	comparable
}](q *inquiry, a api[T], kind string, key cache.ObjectName, missing Cause) Cause {
	var none T
	switch found, err := a.get(q, key.Namespace, key.Name); {
	case err != nil:
		return unseen(kind+" "+key.String(), err)
	case found != none:
		return because("NotRetried", "%s %s exists now, and the controller has yet to try again", kind, key).
			shared().asMinor()
	}
	return missing
}

func (q *inquiry) absentAccount(namespace, name string) Cause {
	if name == "default" {
		return q.blame(serviceAccountController)
	}
	return because("AccountMissing", "ServiceAccount %s/%s does not exist", namespace, name).shared().
		try("%s create serviceaccount %s", kubectlIn(namespace), name)
}

// resourceFlags turns the keys that a quota asks for into flags of kubectl set resources.
func resourceFlags(keys string) string {
	byFlag := map[string][]string{}
	for _, m := range computeKey.FindAllStringSubmatch(keys, -1) {
		flag := cmp.Or(m[1], "requests")
		byFlag[flag] = append(byFlag[flag], m[2]+"="+strings.ToUpper(m[2]))
	}
	var flags []string
	for _, flag := range slices.Sorted(maps.Keys(byFlag)) {
		flags = append(flags, "--"+flag+"="+strings.Join(byFlag[flag], ","))
	}
	return strings.Join(flags, " ")
}
