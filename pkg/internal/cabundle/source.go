package cabundle

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/keyfile"
	"github.com/reeve-k8s/reeve/staging/index"
)

const (
	pollPeriod = 5 * time.Second
	// stableTime is how long a changed file must stay the same, at the least.
	stableTime = time.Second
)

// Source is where a controller gets the bundle.
type Source struct {
	// File holds the bundle, in PEM. Without one, Data does.
	File, Data string
	// Chosen means that the administrator named the file, so that it may hold a new bundle.
	Chosen bool
	// Published must cache the ConfigMaps called Name.
	Published cache.TypedSharedIndexInformer[*corev1.ConfigMap]
}

// Absent reports whether there is no bundle to hand out.
func (s Source) Absent() bool { return s.File == "" && s.Data == "" }

// Follow calls run with the bundle to hand out. When the file has another, it ends that call and makes the next.
// It fails at once if the first bundle would cut pods off. A later one that would is logged, and changes nothing.
func (s Source) Follow(ctx context.Context, run func(ctx context.Context, bundle string) error) error {
	content, err := s.read()
	if err != nil {
		return err
	}
	bundle, err := s.decide(content)
	if err == nil && delayBefore(bundle, s.published()) > stableTime && keyfile.JustWritten(s.File) {
		content, bundle = s.awaitChange(ctx, "", "")
	}
	for err == nil && bundle != "" && ctx.Err() == nil {
		current := bundle
		runCtx, stop := context.WithCancel(ctx)
		var follower sync.WaitGroup
		follower.Go(func() {
			defer stop()
			content, bundle = s.awaitChange(runCtx, content, current)
		})
		err = func() error {
			defer follower.Wait()
			defer stop()
			return run(runCtx, current)
		}()
	}
	return err
}

// awaitChange returns the file's new content, and the bundle that follows from it. Both are empty if ctx ends first.
// It takes those that are in use, which are empty at the start.
func (s Source) awaitChange(ctx context.Context, content, bundle string) (string, string) {
	logger, seen, problem := klog.FromContext(ctx), content, ""
	seenSince, announced := time.Now(), false
	for delay := pollPeriod; ; {
		select {
		case <-ctx.Done():
			return "", ""
		case <-time.After(delay):
		}
		latest, err := s.read()
		if delay = pollPeriod; latest != seen {
			seen, seenSince, announced, delay = latest, time.Now(), false, stableTime
			continue
		}
		next := bundle
		if err == nil && latest != content {
			next, err = s.decide(latest)
		}
		switch {
		case err == nil && next != bundle && time.Since(seenSince) < delayBefore(next, cmp.Or(bundle, s.published())):
			if !announced {
				logger.Info("The CA bundle has lost a certificate, so its file must stay the same before it is used",
					"file", s.File, "duration", keyfile.RemovalDelay)
			}
			announced = true
		case err == nil && next != bundle:
			logger.Info("Reloaded the CA bundle", "file", s.File)
			return latest, next
		case err == nil:
			content, problem = latest, ""
		case err.Error() != problem:
			problem = err.Error()
			logger.Error(err, "Could not reload the CA bundle, so the previous one stays in use")
		}
	}
}

func (s Source) read() (string, error) {
	if s.File == "" {
		return s.Data, nil
	}
	content, err := os.ReadFile(s.File)
	if err != nil {
		return "", fmt.Errorf("reading the CA bundle, from --root-ca-file or else the kubeconfig: %w", err)
	}
	return string(content), nil
}

func (s Source) decide(ours string) (string, error) { return choose(ours, s.published(), s.Chosen) }

func (s Source) published() string {
	if reference, found := index.Get(s.Published, cache.NewObjectName(metav1.NamespaceSystem, Name)); found {
		return reference.Data[Key]
	}
	return ""
}
