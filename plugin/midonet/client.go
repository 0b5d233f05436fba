// Package midonet is a client of MidoNet's REST API, for the pusher and the node annotator.
package midonet

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	certutil "k8s.io/client-go/util/cert"
)

// maxReply is far above the largest reply that is asked for, the hosts of a cluster of thousands.
const maxReply = 32 << 20

// Config says how to reach MidoNet.
type Config struct {
	// URL is the API's base, such as https://midonet.example:8443/midonet-api.
	URL string
	// CAFile, if set, holds the only authorities that are trusted.
	CAFile string
	// Timeout bounds each request, with its reply.
	Timeout time.Duration

	// Username, Password and Project are sent only if MidoNet asks for a login.
	Username, Project string
	// Password is called for each login, so that it can change while the daemon runs.
	Password func() (string, error)

	// AdmitWrite is asked just before each attempt at a write.
	AdmitWrite func(ctx context.Context, action string) error
}

// Client talks to one MidoNet. It is safe for concurrent use.
type Client struct {
	config  Config
	base    string
	http    *http.Client
	session session
}

// New checks config, and sends nothing.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	switch {
	// The URL is not quoted, since it may hold a password.
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || strings.ContainsAny(config.URL, "?#"):
		return nil, errors.New("the API's URL must look like https://host:8443/midonet-api")
	case base.User != nil:
		return nil, errors.New("the API's URL must not hold a user or a password")
	case config.CAFile != "" && base.Scheme != "https":
		return nil, errors.New("a CA file needs an https URL")
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}, MaxIdleConnsPerHost: 100}
	if config.CAFile != "" {
		if transport.TLSClientConfig.RootCAs, err = certutil.NewPool(config.CAFile); err != nil {
			return nil, fmt.Errorf("reading the CA file: %w", err)
		}
	}
	return &Client{config: config, base: strings.TrimRight(base.String(), "/"), http: &http.Client{
		Transport: utilnet.SetTransportDefaults(transport),
		Timeout:   config.Timeout,
		// A redirect would take the token elsewhere, and turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// request is one call of the API.
type request struct {
	method, path string
	// mediaType is that of the body, or of the reply to a GET.
	mediaType string
	body      []byte
}

type reply struct {
	code int
	body []byte
}

// do sends r, logs in and sends it once more if it must, and returns the body of a success.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	token := c.session.current()
	answer, err := c.sendWith(ctx, r, token)
	if err == nil && answer.code == http.StatusUnauthorized {
		if token, err = c.session.renew(ctx, token, c.login); err == nil {
			answer, err = c.sendWith(ctx, r, token)
		}
		if err == nil && answer.code == http.StatusUnauthorized {
			err = fmt.Errorf("MidoNet refuses the token that it gave to %q, who must be an administrator", c.config.Username)
			c.session.reject(err)
		}
	}
	if err != nil {
		return nil, err
	}
	if answer.code/100 != 2 {
		return nil, newStatusError(answer, token)
	}
	return answer.body, nil
}

func (c *Client) sendWith(ctx context.Context, r request, token string) (reply, error) {
	if r.method != http.MethodGet {
		if err := c.config.AdmitWrite(ctx, r.method+" MidoNet"+r.path); err != nil {
			return reply{}, err
		}
	}
	return c.send(ctx, r, func(req *http.Request) {
		if token != "" {
			req.Header.Set("X-Auth-Token", token)
		}
	})
}

func (c *Client) send(ctx context.Context, r request, authenticate func(*http.Request)) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply{}, err
	}
	if r.method == http.MethodGet {
		req.Header.Set("Accept", r.mediaType)
	} else if r.body != nil {
		req.Header.Set("Content-Type", r.mediaType)
	}
	authenticate(req)

	start := time.Now()
	answer, err := c.exchange(req)
	if err != nil {
		countFailure(req)
		return reply{}, fmt.Errorf("no usable reply from MidoNet at %s: %w", req.URL.Host, cause(err))
	}
	countReply(r, answer.code, time.Since(start))
	return answer, nil
}

func (c *Client) exchange(req *http.Request) (reply, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if len(body) > maxReply {
		err = fmt.Errorf("the reply is longer than %d MiB", maxReply>>20)
	}
	return reply{code: resp.StatusCode, body: body}, err
}

// cause drops the local port from an error, so that one outage makes one message.
func cause(err error) error {
	if inner, ok := errors.AsType[*net.OpError](err); ok {
		return inner.Err
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	return err
}
