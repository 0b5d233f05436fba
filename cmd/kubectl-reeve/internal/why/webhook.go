package why

import (
	"cmp"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// httpsPort is where the API server calls a Service if no port is named.
const httpsPort = 443

// webhook is one of either kind.
type webhook struct {
	name, kind    string
	configuration metav1.Object
	client        admissionv1.WebhookClientConfig
	// optional means that a write goes ahead if the call fails.
	optional bool
}

func isIgnore(policy *admissionv1.FailurePolicyType) bool {
	return ptr.Equal(policy, new(admissionv1.Ignore))
}

func mutating(c *admissionv1.MutatingWebhookConfiguration) (hooks []webhook) {
	for _, w := range c.Webhooks {
		hooks = append(hooks, webhook{w.Name, "mutatingwebhookconfiguration", c, w.ClientConfig, isIgnore(w.FailurePolicy)})
	}
	return hooks
}

func validating(c *admissionv1.ValidatingWebhookConfiguration) (hooks []webhook) {
	for _, w := range c.Webhooks {
		hooks = append(hooks, webhook{w.Name, "validatingwebhookconfiguration", c, w.ClientConfig, isIgnore(w.FailurePolicy)})
	}
	return hooks
}

func (q *inquiry) mutatingWebhooks(c *admissionv1.MutatingWebhookConfiguration) (Verdict, error) {
	return q.webhooks("mutatingwebhookconfiguration", c, mutating(c)), nil
}

func (q *inquiry) validatingWebhooks(c *admissionv1.ValidatingWebhookConfiguration) (Verdict, error) {
	return q.webhooks("validatingwebhookconfiguration", c, validating(c)), nil
}

// webhooks judges by Services alone. It calls no webhook.
func (q *inquiry) webhooks(kind string, configuration metav1.Object, hooks []webhook) Verdict {
	var causes []Cause
	for _, w := range hooks {
		if w.client.Service == nil {
			causes = append(causes, note("WebhookElsewhere", "webhook %s is at a URL, which is not tried", w.name))
		} else if down := q.webhookDown(w); anyHolds(down.Causes) {
			causes = append(causes, down)
		} else {
			causes = append(causes, unseenIn(down)...)
		}
	}
	return decide(because("HasEndpoints", "no Service of %s %s lacks endpoints", kind, configuration.GetName()),
		because("WebhookDown", "%s %s has a webhook that is down", kind, configuration.GetName()), causes)
}

// failedWebhook says why the API server could not call a webhook.
func (q *inquiry) failedWebhook(name string) Cause {
	mutators, mutatingErr := mutatingWebhooks.in(q, "")
	validators, validatingErr := validatingWebhooks.in(q, "")
	if err := cmp.Or(mutatingErr, validatingErr); err != nil {
		return because("WebhookDown", "webhook %s is down", name).shared().from(unseen("its configuration", err))
	}
	var all []webhook
	for _, c := range mutators {
		all = append(all, mutating(c)...)
	}
	for _, c := range validators {
		all = append(all, validating(c)...)
	}
	namesakes := where(all, func(w webhook) bool { return w.name == name && !w.optional })
	if len(namesakes) == 0 {
		return because(
			"WebhookGone",
			"webhook %s holds up no write any more, and the controller has yet to try again",
			name,
		).shared().
			asMinor()
	}
	for _, w := range namesakes {
		if down := q.webhookDown(w); anyHolds(down.Causes) || down.Reason == reasonRefusesItself {
			return down
		}
	}
	return q.webhookDown(namesakes[0]).
		try("%s  # check its address and caBundle, or set failurePolicy: Ignore", command("edit", namesakes[0].kind, namesakes[0].configuration))
}

const reasonRefusesItself = "WebhookRefusesItself"

func (q *inquiry) webhookDown(w webhook) Cause {
	down := because("WebhookDown", "webhook %s, of %s %s, is down", w.name, w.kind, w.configuration.GetName()).shared()
	inRing := because(
		reasonRefusesItself,
		"webhook %s must admit its own pods, and is down without them",
		w.name,
	).shared().
		try("%s  # set failurePolicy: Ignore until they run, and exempt their namespace", command("edit", w.kind, w.configuration))
	return q.once(memoKey{w.kind, cache.NewObjectName(w.configuration.GetName(), w.name)}, inRing, func() Cause {
		if w.client.Service == nil {
			return down
		}
		return down.from(q.calledService(w.client.Service, w.kind, w.configuration)...)
	})
}

// calledService follows a Service that the API server calls, for a webhook configuration or an APIService.
func (q *inquiry) calledService(ref *admissionv1.ServiceReference, kind string, caller metav1.Object) []Cause {
	port := networkingv1.ServiceBackendPort{Number: ptr.Deref(ref.Port, httpsPort)}
	edit := command("edit", kind, caller)
	if wrong := q.missingPort(cache.NewObjectName(ref.Namespace, ref.Name), port, edit); wrong != nil {
		return wrong
	}
	return q.backend(ref.Namespace, ref.Name, command("delete", kind, caller)+"  # if its server was uninstalled")
}
