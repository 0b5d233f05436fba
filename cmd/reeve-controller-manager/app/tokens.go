package app

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/controller/bootstrap"
	"github.com/reeve-k8s/reeve/pkg/controller/serviceaccount/legacytokencleaner"
	"github.com/reeve-k8s/reeve/pkg/controller/serviceaccount/tokens"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/secretcache"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// The rows in this file are the only ones whose read roles cover Secrets.
// They own no field: each write is conditional, and what a second manager would write is there already.

func serviceAccountTokenRow(rootCA *rootCAOptions) manager.Descriptor {
	o := &serviceAccountTokenOptions{rootCA: rootCA}
	return manager.Descriptor{
		Name:               stockpod.TokenController,
		Aliases:            []string{"serviceaccount-token"},
		InStock:            true,
		DisabledByDefault:  true,
		AlwaysAsDaemon:     true,
		ShadowedOnlyByName: true,
		MissingKey:         o.missingKey,
		Page:               "compatibility.md#tokens",
		Rules: roster.Rules{
			Read:  rules{watch(core, "secrets", "serviceaccounts"), watchRootCAs},
			Write: rules{allow("update delete", core, "secrets"), allow("update", core, "serviceaccounts"), recordEvents},
		},
		Flags: o.addFlags,
		Start: with(o, startServiceAccountTokenController),
	}
}

type serviceAccountTokenOptions struct {
	keyFile string
	workers int
	rootCA  *rootCAOptions
}

func (o *serviceAccountTokenOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.keyFile, stockpod.ServiceAccountKeyFile, "",
		"The RSA or ECDSA key, in PEM, that signs the tokens in Secrets. Without it, none is filled in.")
	flags.Var(newCount(&o.workers, 5), "concurrent-serviceaccount-token-syncs",
		"How many token Secrets are synced at once.")
}

func (o *serviceAccountTokenOptions) missingKey() string {
	if o.keyFile == "" {
		return stockpod.ServiceAccountKeyFile
	}
	return ""
}

func startServiceAccountTokenController(
	_ context.Context, cc manager.ControllerContext, o serviceAccountTokenOptions,
) (manager.Controller, error) {
	if cc.ClientBuilder.Shadows() {
		o.keyFile = ""
	}
	return tokens.New(tokens.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder(stockpod.TokenController),
		Workers:  o.workers,
		Secrets:  cc.InformerFactory.Secrets(corev1.SecretTypeServiceAccountToken),
		Accounts: cc.InformerFactory.Core().V1().ServiceAccounts().TypedInformer(),
		KeyFile:  o.keyFile,
		Admit:    cc.ClientBuilder.AdmitWrite,
		Bundle:   o.rootCA.source(cc),
	})
}

func legacyTokenCleanerRow() manager.Descriptor {
	const periodFlag = "legacy-service-account-token-clean-up-period"
	period := new(time.Duration)
	return manager.Descriptor{
		Name:               "legacy-serviceaccount-token-cleaner-controller",
		Aliases:            []string{"legacy-service-account-token-cleaner"},
		InStock:            true,
		DisabledByDefault:  true,
		ServiceAccount:     "legacy-service-account-token-cleaner",
		NeverAsDaemon:      true, // its role can change every Secret
		ShadowedOnlyByName: true,
		Page:               "compatibility.md#tokens",
		Rules: roster.Rules{Read: rules{
			watch(core, "secrets", "serviceaccounts"),
			allow("list", core, "pods"),
			named(legacytokencleaner.TrackingConfigMap, allow("get", core, "configmaps")),
		}},
		Flags: func(flags *pflag.FlagSet) {
			flags.DurationVar(period, periodFlag, 365*24*time.Hour,
				"How long an auto-generated token must go unused to be invalidated, and then how long until it is deleted.")
		},
		Validate: func() error {
			if *period < 0 {
				return errors.New("--" + periodFlag + " cannot be negative")
			}
			return nil
		},
		Start: with(period, startLegacyTokenCleanerController),
	}
}

func startLegacyTokenCleanerController(
	_ context.Context, cc manager.ControllerContext, period time.Duration,
) (manager.Controller, error) {
	return legacytokencleaner.New(legacytokencleaner.Config{
		Client:   cc.ClientBuilder.Client(),
		Clock:    cc.Clock,
		Period:   period + shadowDelay(cc, legacytokencleaner.Interval),
		Secrets:  cc.InformerFactory.Secrets(corev1.SecretTypeServiceAccountToken),
		Accounts: cc.InformerFactory.Core().V1().ServiceAccounts().TypedInformer(),
		ListPods: cc.InformerFactory.ListWholePods,
	})
}

// bootstrapRow has what the two controllers of bootstrap tokens share.
func bootstrapRow(name, alias, account string, start manager.StartFunc) manager.Descriptor {
	return manager.Descriptor{
		Name:               name,
		Aliases:            []string{alias},
		InStock:            true,
		DisabledByDefault:  true,
		ServiceAccount:     account,
		NeverAsDaemon:      true, // it has no ClusterRole that the daemon could be bound to
		ShadowedOnlyByName: true,
		Page:               "compatibility.md#tokens",
		Rules:              roster.Rules{ReadIn: map[string]rules{metav1.NamespaceSystem: {watch(core, "secrets")}}},
		Start:              start,
	}
}

func bootstrapTokens(cc manager.ControllerContext) secretcache.Informer {
	return cc.InformerFactory.InNamespace(metav1.NamespaceSystem).Secrets(corev1.SecretTypeBootstrapToken)
}

func bootstrapSignerRow() manager.Descriptor {
	row := bootstrapRow(stockpod.BootstrapSigner, "bootstrapsigner", "bootstrap-signer", startBootstrapSignerController)
	row.Rules.ReadIn[metav1.NamespacePublic] = rules{named(bootstrap.ClusterInfo, watch(core, "configmaps"))}
	return row
}

func startBootstrapSignerController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	clusterInfo := cc.InformerFactory.InNamespace(metav1.NamespacePublic).WithName(bootstrap.ClusterInfo)
	return bootstrap.NewSigner(bootstrap.SignerConfig{
		Client:     cc.ClientBuilder.Client(),
		Clock:      cc.Clock,
		ConfigMaps: clusterInfo.Core().V1().ConfigMaps().TypedInformer(),
		Tokens:     bootstrapTokens(cc),
		Shadow:     cc.ClientBuilder.Shadows(),
	}), nil
}

func tokenCleanerRow() manager.Descriptor {
	return bootstrapRow(stockpod.TokenCleaner, "tokencleaner", "token-cleaner", startTokenCleanerController)
}

func startTokenCleanerController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	return bootstrap.NewCleaner(bootstrap.CleanerConfig{
		Client: cc.ClientBuilder.Client(),
		Clock:  cc.Clock,
		Tokens: bootstrapTokens(cc),
	}), nil
}
