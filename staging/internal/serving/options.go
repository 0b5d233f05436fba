// Package serving is the daemon's HTTPS endpoint, with authentication and
// authorization delegated to the API server.
package serving

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/authorization/path"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	serveroptions "k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/metrics"
	manageroptions "k8s.io/controller-manager/options"

	"github.com/reeve-k8s/reeve/staging/features"
)

// Options are stock's flags for serving.
type Options struct {
	program  string
	gates    features.Flag
	sections *cliflag.NamedFlagSets

	metrics        *metrics.Options
	debugging      *manageroptions.DebuggingOptions
	secure         *serveroptions.SecureServingOptions
	authentication *serveroptions.DelegatingAuthenticationOptions
	authorization  *serveroptions.DelegatingAuthorizationOptions
}

// NewOptions returns stock's defaults, but for the port.
func NewOptions(program string, port int, gates features.Flag) *Options {
	o := &Options{
		program:        program,
		gates:          gates,
		metrics:        metrics.NewOptions(),
		debugging:      manageroptions.RecommendedDebuggingOptions(),
		secure:         serveroptions.NewSecureServingOptions(),
		authentication: serveroptions.NewDelegatingAuthenticationOptions(),
		authorization:  serveroptions.NewDelegatingAuthorizationOptions(),
	}
	o.secure.BindPort = port
	o.secure.ServerCert.PairName = program
	o.secure.ServerCert.CertDirectory = "" // a self-signed certificate stays in memory
	o.authentication.RemoteKubeConfigFileOptional = true
	o.authorization.RemoteKubeConfigFileOptional = true
	return o
}

// AddFlags adds the flags in stock's sections.
func (o *Options) AddFlags(sections *cliflag.NamedFlagSets) {
	o.debugging.AddFlags(sections.FlagSet("debugging"))
	o.secure.AddFlags(sections.FlagSet("secure serving"))
	o.authentication.AddFlags(sections.FlagSet("authentication"))
	o.authorization.AddFlags(sections.FlagSet("authorization"))
	o.metrics.AddFlags(sections.FlagSet("metrics"))
	o.sections = sections
}

// Validate checks the flags and their files.
func (o *Options) Validate() error {
	// The library's own message says that 0 is not allowed.
	if port := o.secure.BindPort; port < 0 || port > math.MaxUint16 {
		return fmt.Errorf("--secure-port must be from 1 to 65535, or 0 to turn serving off, not %d", port)
	}
	// The library would compare this flag with the program's version, which is not one of Kubernetes.
	anyVersion := *o.metrics
	anyVersion.ShowHiddenMetricsForVersion = ""
	errs := slices.Concat(
		o.secure.Validate(),
		o.authentication.Validate(),
		o.authorization.Validate(),
		anyVersion.Validate(),
	)
	if len(errs) > 0 || o.secure.BindPort == 0 {
		return utilerrors.NewAggregate(errs)
	}
	return cmp.Or(o.checkValues(), o.checkFiles())
}

// Listen checks the options and opens the port, without asking the API server
// anything. It returns nil if serving is turned off.
func (o *Options) Listen() (*Server, error) {
	if err := o.Validate(); err != nil || o.secure.BindPort == 0 {
		return nil, err
	}
	// Without a list of labels, the library would log that its file is empty.
	if len(o.metrics.AllowListMapping) > 0 || o.metrics.AllowListMappingManifest != "" {
		o.metrics.Apply()
	} else if o.metrics.ShowHiddenMetricsForVersion != "" {
		metrics.SetShowHidden()
	}
	// The port comes first, since making a certificate logs a line before any error.
	var err error
	address := net.JoinHostPort(o.secure.BindAddress.String(), strconv.Itoa(o.secure.BindPort))
	sharing := o.secure.PermitPortSharing || o.secure.PermitAddressSharing // for which the library sets socket options
	if !sharing {
		o.secure.Listener, _, err = serveroptions.CreateListener(o.secure.BindNetwork, address, net.ListenConfig{})
		if err != nil {
			return nil, fmt.Errorf("--bind-address and --secure-port: %w", err)
		}
	}
	if err := o.secure.MaybeDefaultWithSelfSignedCerts("localhost", nil, []net.IP{net.IPv4(127, 0, 0, 1)}); err != nil {
		return nil, fmt.Errorf("making a self-signed certificate: %w", err)
	}
	s := &Server{options: o}
	if err := o.secure.ApplyTo(&s.secure); err != nil {
		return nil, fmt.Errorf("secure serving: %w", err)
	}
	// The handshake asks for a client certificate only if there is a CA now, and
	// the real one comes from the API server later. The authenticator verifies.
	s.secure.ClientCA = dynamiccertificates.NewUnionCAContentProvider()
	return s, nil
}

// checkValues names the flag, which the library's later errors do not.
func (o *Options) checkValues() error {
	if _, err := cliflag.TLSVersion(o.secure.MinTLSVersion); err != nil {
		return fmt.Errorf("--tls-min-version: %w; use one of %s", err, strings.Join(cliflag.TLSPossibleVersions(), ", "))
	}
	if _, err := cliflag.TLSCipherSuites(o.secure.CipherSuites); err != nil {
		return fmt.Errorf("--tls-cipher-suites: %w", err)
	}
	if _, err := path.NewAuthorizer(o.authorization.AlwaysAllowPaths); err != nil {
		return fmt.Errorf("--authorization-always-allow-paths: %w", err)
	}
	return nil
}

// checkFiles finds now what the background set-up would retry for ever.
func (o *Options) checkFiles() error {
	loadKubeconfig := func(file string) error {
		_, err := clientcmd.BuildConfigFromFlags("", file)
		return err
	}
	loadCA := func(file string) error {
		_, err := certutil.NewPool(file)
		return err
	}
	for _, file := range []struct {
		flag, path string
		load       func(string) error
	}{
		{"--authentication-kubeconfig", o.authentication.RemoteKubeConfigFile, loadKubeconfig},
		{"--authorization-kubeconfig", o.authorization.RemoteKubeConfigFile, loadKubeconfig},
		{"--client-ca-file", o.authentication.ClientCert.ClientCA, loadCA},
		{"--requestheader-client-ca-file", o.authentication.RequestHeader.ClientCAFile, loadCA},
	} {
		if file.path == "" {
			continue
		}
		if err := file.load(file.path); err != nil {
			return fmt.Errorf("%s: %w", file.flag, err)
		}
	}
	if pair := o.secure.ServerCert.CertKey; (pair.CertFile == "") != (pair.KeyFile == "") {
		return errors.New("--tls-cert-file and --tls-private-key-file must be given together")
	}
	return nil
}
