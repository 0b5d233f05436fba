// Package keyfile reads signing keys from files that may be replaced at any time.
package keyfile

import (
	"context"
	"crypto"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"
)

// Reloader reads its files at each use, which costs less than the signature does.
type Reloader[T any] struct {
	load func() (T, error)

	mu   sync.Mutex
	last T
	// problem is the last error that was logged.
	problem string
}

// NewReloader fails unless the files can be loaded now.
func NewReloader[T any](load func() (T, error)) (*Reloader[T], error) {
	first, err := load()
	if err != nil {
		return nil, err
	}
	return &Reloader[T]{load: load, last: first}, nil
}

// Current returns what the files hold or, while they are missing or half written, what they last held.
func (r *Reloader[T]) Current(ctx context.Context) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch loaded, err := r.load(); {
	case err == nil:
		r.last, r.problem = loaded, ""
	case err.Error() != r.problem:
		r.problem = err.Error()
		klog.FromContext(ctx).Error(err, "Could not reload a key, so the previous one stays in use")
	}
	return r.last
}

// Follow reads the files each minute until ctx ends. Or a key that is seldom used could fall back on one long retired.
func (r *Reloader[T]) Follow(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) { r.Current(ctx) }, time.Minute)
	return nil
}

// ReadKey reads a private key in PEM. No error quotes the file's content.
func ReadKey(path string) (crypto.Signer, error) {
	content, err := os.ReadFile(path) //nolint:gosec // the administrator names it
	if err != nil {
		return nil, err
	}
	parsed, err := keyutil.ParsePrivateKeyPEM(content)
	key, signs := parsed.(crypto.Signer)
	if err != nil || !signs {
		return nil, fmt.Errorf("%s holds no unencrypted private key in PEM", path)
	}
	return key, nil
}

// RemovalDelay is how long a file that has lost a certificate must stay the same. One that ends between two
// certificates looks whole, though its writer may only have paused.
const RemovalDelay = time.Minute

// JustWritten reports whether a file was changed within RemovalDelay.
func JustWritten(path string) bool {
	info, err := os.Stat(path)
	return err != nil || time.Since(info.ModTime()).Abs() < RemovalDelay
}

// HalfWritten reports whether a bundle has a PEM block that a parser would skip without an error.
func HalfWritten(bundle string) bool {
	const begin = "-----BEGIN"
	blocks := 0
	for block, rest := pem.Decode([]byte(bundle)); block != nil; block, rest = pem.Decode(rest) {
		blocks++
	}
	lastLine := bundle[strings.LastIndex(bundle, "\n")+1:]
	return blocks != strings.Count("\n"+bundle, "\n"+begin) || lastLine != "" && strings.HasPrefix(begin, lastLine)
}
