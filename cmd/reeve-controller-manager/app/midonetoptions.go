package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reeve-k8s/reeve/plugin/midonet"
)

type midoNetOptions struct {
	url, caFile                     string
	username, passwordFile, project string
	tenant                          string
	timeout, resyncPeriod           time.Duration
	converters, pushers             int
	// urlSource is the flag or the variable that url came from.
	urlSource string
}

func (o *midoNetOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(
		&o.url,
		"midonet-api-url",
		"",
		"The base URL of MidoNet's API, such as https://host:8443/midonet-api, or else $MIDONETKUBE_MIDONET_API. Without one the MidoNet controllers wait.",
	)
	flags.StringVar(&o.caFile, "midonet-ca-file", "",
		"A PEM file of the authorities to trust for MidoNet's API, in place of the system's.")
	flags.StringVar(&o.username, "midonet-username", "",
		"The user that logs in to MidoNet, or else $MIDONETKUBE_MIDONET_USERNAME, or else admin.")
	flags.StringVar(
		&o.passwordFile,
		"midonet-password-file",
		"",
		"A file that holds the password of --midonet-username, and is read for each login. "+
			"Without one, $MIDONETKUBE_MIDONET_PASSWORD is the password.",
	)
	flags.StringVar(&o.project, "midonet-project", "",
		"The project to log in to, or else $MIDONETKUBE_MIDONET_PROJECT, or else the server's own.")
	flags.StringVar(
		&o.tenant,
		"midonet-tenant",
		"",
		"The tenant of MidoNet's resources, or else $MIDONETKUBE_TENANT, or else midonetkube. Every UUID derives from it, so it cannot change.",
	)
	// The default outlasts MidoNet's own 30 seconds, whose error says more.
	flags.DurationVar(&o.timeout, "midonet-request-timeout", 35*time.Second, "How long a request to MidoNet may take.")
	flags.DurationVar(&o.resyncPeriod, "midonet-resync-period", 5*time.Minute,
		"How often each Translation is compared with MidoNet.")
	flags.Var(newCount(&o.converters, 5), "concurrent-midonet-syncs",
		"How many objects each of the Node, Pod, Service and endpoints controllers syncs at once.")
	flags.Var(newCount(&o.pushers, 10), "concurrent-midonet-pusher-syncs",
		"How many Translations are pushed to MidoNet at once.")
}

// complete falls back on the variables of midonet-kube-controllers, and checks the result.
func (o *midoNetOptions) complete() error {
	o.urlSource = "--midonet-api-url"
	if firstSetting(o.url) == "" {
		o.urlSource = "$" + apiVariableName("API")
	}
	o.url = firstSetting(o.url, apiVariable("API"))
	o.username = firstSetting(o.username, apiVariable("USERNAME"), "admin")
	o.project = firstSetting(o.project, apiVariable("PROJECT"))
	o.tenant = firstSetting(o.tenant, os.Getenv("MIDONETKUBE_TENANT"), "midonetkube")
	switch {
	case o.timeout <= 0:
		return errors.New("--midonet-request-timeout must be positive")
	case o.resyncPeriod < time.Second:
		return errors.New("--midonet-resync-period must be at least 1s")
	case o.url == "":
		return nil
	}
	if _, err := o.password(); err != nil {
		return err
	}
	_, err := o.client(nil)
	return err
}

func apiVariable(name string) string { return os.Getenv(apiVariableName(name)) }

// apiVariableName returns the one of a setting's two names that counts.
func apiVariableName(name string) string {
	if prefixed := "MIDONETKUBE_MIDONET_" + name; os.Getenv(prefixed) != "" {
		return prefixed
	}
	return "MIDONET_" + name
}

func firstSetting(candidates ...string) string {
	for _, candidate := range candidates {
		if value := strings.TrimSpace(candidate); value != "" {
			return value
		}
	}
	return ""
}

// password drops the byte-order mark and the line end that an editor or echo leaves.
func (o *midoNetOptions) password() (string, error) {
	password := apiVariable("PASSWORD")
	if o.passwordFile != "" {
		content, err := os.ReadFile(o.passwordFile)
		if err == nil {
			content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		}
		if err != nil {
			return "", fmt.Errorf("--midonet-password-file: %w", err)
		}
		password = string(content)
	}
	return strings.TrimRight(password, "\r\n"), nil
}

func (o *midoNetOptions) client(admitWrite func(context.Context, string) error) (*midonet.Client, error) {
	client, err := midonet.New(midonet.Config{
		URL: o.url, CAFile: o.caFile, Timeout: o.timeout,
		Username: o.username, Project: o.project, Password: o.password,
		AdmitWrite: admitWrite,
	})
	if err != nil {
		return nil, fmt.Errorf("%s or --midonet-ca-file: %w", o.urlSource, err)
	}
	return client, nil
}
