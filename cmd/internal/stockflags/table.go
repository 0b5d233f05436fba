package stockflags

// The flags that other packages ask for by name.
const (
	AllocateNodeCIDRs = "allocate-node-cidrs"
	RootCAFile        = "root-ca-file"
	BindAddress       = "bind-address"
	// ServiceAccounts need not equal stock's. It is published since it decides which rights the daemon needs.
	ServiceAccounts = "use-service-account-credentials"
	// CronJobZone stands for the time zone of stock's process. It is published for doctor.
	CronJobZone = "cronjob-default-time-zone"
	// HostPathProvisioner is refused if it is on.
	HostPathProvisioner = "enable-hostpath-provisioner"
)

// general lists the flags of the whole daemon that are carried over: gates, pace, hardening, metrics and logs.
// The two programs' defaults may differ, so any value that stock is given counts.
var general = []Flag{
	{Name: "feature-gates", Kind: List},
	{Name: "emulated-version", Kind: List},

	{Name: "kube-api-qps"},
	{Name: "kube-api-burst"},
	{Name: "leader-elect-lease-duration"},
	{Name: "leader-elect-renew-deadline"},
	{Name: "leader-elect-retry-period"},

	{Name: "profiling", Kind: Switch},
	{Name: "contention-profiling", Kind: Switch},
	{Name: BindAddress},
	{Name: "disable-http2-serving", Kind: Switch},
	{Name: "http2-max-streams-per-connection"},
	{Name: "permit-address-sharing", Kind: Switch},
	{Name: "permit-port-sharing", Kind: Switch},
	{Name: "tls-cert-file", Kind: File},
	{Name: "tls-private-key-file", Kind: File},
	{Name: "tls-sni-cert-key", Kind: KeyPairs},
	{Name: "tls-cipher-suites", Kind: List},
	{Name: "tls-curve-preferences", Kind: List},
	{Name: "tls-min-version"},

	{Name: "authentication-skip-lookup", Kind: Switch},
	{Name: "authentication-token-webhook-cache-ttl"},
	{Name: "authentication-tolerate-lookup-failure", Kind: Switch},
	{Name: "client-ca-file", Kind: File},
	{Name: "requestheader-client-ca-file", Kind: File},
	{Name: "requestheader-allowed-names", Kind: List},
	{Name: "requestheader-extra-headers-prefix", Kind: List},
	{Name: "requestheader-group-headers", Kind: List},
	{Name: "requestheader-uid-headers", Kind: List},
	{Name: "requestheader-username-headers", Kind: List},
	{Name: "authorization-always-allow-paths", Kind: List},
	{Name: "authorization-webhook-cache-authorized-ttl"},
	{Name: "authorization-webhook-cache-unauthorized-ttl"},

	{Name: "allow-metric-labels", Kind: List},
	{Name: "allow-metric-labels-manifest", Kind: File},
	{Name: "disabled-metrics", Kind: List},
	{Name: "show-hidden-metrics-for-version"},

	{Name: "v"},
	{Name: "vmodule", Kind: List},
	{Name: "logging-format"},
	{Name: "log-flush-frequency"},
}
