package midonet

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

// loginPause follows each failed login, so that retries of many Translations cannot lock the account.
const loginPause = 2 * time.Second

// session holds the token. Its lifetime is the server's secret: a 401 says that it is over.
type session struct {
	mu       sync.Mutex
	token    string
	failure  error
	failedAt time.Time
}

func (s *session) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token
}

// renew returns a token in place of one that was refused. Callers that come together share one login.
func (s *session) renew(ctx context.Context, refused string, login func(context.Context) (string, error)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token != refused {
		return s.token, nil
	}
	if s.failure != nil && time.Since(s.failedAt) < loginPause {
		return "", s.failure
	}
	token, err := login(ctx)
	if err != nil {
		// Not wrapped: a caller would take a 404 to be about its own resource.
		s.failure, s.failedAt = errors.New("logging in: "+err.Error()), time.Now()
		return "", s.failure
	}
	s.token, s.failure = token, nil
	return token, nil
}

// reject counts a new token that is refused at once as a failed login: Keystone gives one to users who are not administrators too.
func (s *session) reject(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.failedAt = err, time.Now()
}

// login is a POST, but changes nothing, so it does not pass the gate.
func (c *Client) login(ctx context.Context) (string, error) {
	password, err := c.config.Password()
	if err != nil {
		return "", err
	}
	answer, err := c.send(ctx, request{method: http.MethodPost, path: "/login"}, func(req *http.Request) {
		req.SetBasicAuth(c.config.Username, password)
		req.Header.Set("X-Auth-Project", c.config.Project)
	})
	if err != nil {
		return "", err
	}
	if answer.code != http.StatusOK {
		basic := base64.StdEncoding.EncodeToString([]byte(c.config.Username + ":" + password))
		return "", fmt.Errorf("as %q: %w", c.config.Username, newStatusError(answer, basic, password))
	}
	var token struct{ Key string }
	if json.Unmarshal(answer.body, &token) != nil || token.Key == "" || !httpguts.ValidHeaderFieldValue(token.Key) {
		return "", errors.New("the reply holds no token")
	}
	return token.Key, nil
}
