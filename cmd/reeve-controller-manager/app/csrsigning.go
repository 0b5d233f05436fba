package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/reeve-k8s/reeve/pkg/controller/certificates"
	"github.com/reeve-k8s/reeve/pkg/controller/certificates/signer"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

const signingFlagPrefix = "cluster-signing-"

// signerFlags has the word in each signer's own flags.
var signerFlags = [...]struct{ word, signer string }{
	{"kubelet-serving", certificates.KubeletServing},
	{"kubelet-client", certificates.KubeletClient},
	{"kube-apiserver-client", certificates.APIServerClient},
	{"legacy-unknown", certificates.LegacyUnknown},
}

func csrSigningRow() manager.Descriptor {
	o := &csrSigningOptions{}
	return manager.Descriptor{
		Name:               stockpod.CSRSigner,
		Aliases:            []string{"csrsigning"},
		InStock:            true,
		DisabledByDefault:  true,
		ShadowedOnlyByName: true,
		ServiceAccount:     certificateAccount,
		MissingKey:         o.missingKey,
		Page:               "compatibility.md#certificates",
		Owns: []roster.Fields{
			{Resource: certificatesv1.Resource("certificatesigningrequests"), Paths: []string{"status.certificate"}},
		},
		Rules:    roster.Rules{Read: rules{watchCSRs}},
		Flags:    o.addFlags,
		Validate: o.validate,
		Start:    with(o, startCSRSigningController),
	}
}

type csrSigningOptions struct {
	general  signer.KeyPair
	own      [len(signerFlags)]signer.KeyPair
	duration time.Duration
}

func (o *csrSigningOptions) addFlags(flags *pflag.FlagSet) {
	addPair := func(pair *signer.KeyPair, prefix, whose string) {
		flags.StringVar(&pair.CertFile, prefix+"cert-file", "", "The CA certificate, in PEM, of "+whose+".")
		flags.StringVar(&pair.KeyFile, prefix+"key-file", "", "The private key of --"+prefix+"cert-file.")
	}
	addPair(&o.general, signingFlagPrefix, "all four signers. It cannot be given with a single signer's")
	for i, flag := range signerFlags {
		addPair(&o.own[i], signingFlagPrefix+flag.word+"-", "the signer "+flag.signer)
	}
	flags.DurationVar(&o.duration, signingFlagPrefix+"duration", 365*24*time.Hour,
		"The lifetime of a certificate, unless its request asks for less.")
}

func (o *csrSigningOptions) validate() error {
	for i, pair := range o.own {
		prefix := "--" + signingFlagPrefix + signerFlags[i].word
		switch {
		case (pair.CertFile == "") != (pair.KeyFile == ""):
			return fmt.Errorf("give both %[1]s-cert-file and %[1]s-key-file, or neither", prefix)
		case pair.CertFile != "" && o.general != signer.KeyPair{}:
			return fmt.Errorf("%s-cert-file cannot be given with --cluster-signing-cert-file or its key", prefix)
		}
	}
	if o.duration <= 0 {
		return errors.New("--cluster-signing-duration must be more than 0")
	}
	return nil
}

// signers returns those that have a CA. As in stock, half of the general pair turns none on.
func (o *csrSigningOptions) signers() map[string]signer.KeyPair {
	signers := map[string]signer.KeyPair{}
	for i, flag := range signerFlags {
		for _, pair := range []signer.KeyPair{o.general, o.own[i]} {
			if pair.CertFile != "" && pair.KeyFile != "" {
				signers[flag.signer] = pair
			}
		}
	}
	return signers
}

func (o *csrSigningOptions) missingKey() string {
	switch {
	case len(o.signers()) > 0:
		return ""
	case o.general.KeyFile != "":
		return signingFlagPrefix + "cert-file"
	}
	return signingFlagPrefix + "key-file"
}

func startCSRSigningController(
	ctx context.Context, cc manager.ControllerContext, o csrSigningOptions,
) (manager.Controller, error) {
	config := signer.Config{
		Client:   cc.ClientBuilder.Client().CertificatesV1().CertificateSigningRequests(),
		Requests: signingRequests(cc),
		Clock:    cc.Clock,
		Signers:  o.signers(),
		Duration: o.duration,
		Admit:    cc.ClientBuilder.AdmitWrite,
	}
	if cc.ClientBuilder.Shadows() {
		// It reads no key. Its flags only say which signers are on, and without any, all are.
		allOn := len(config.Signers) == 0
		for _, flag := range signerFlags {
			if _, on := config.Signers[flag.signer]; on || allOn {
				config.Signers[flag.signer] = signer.KeyPair{}
			}
		}
		return signer.New(config)
	}
	controller, err := signer.New(config)
	if err != nil {
		return nil, err
	}
	for name := range config.Signers {
		manager.ExportExpiry(name, func() ([]byte, error) { return controller.CA(ctx, name) })
	}
	return controller, nil
}
