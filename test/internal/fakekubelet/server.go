package fakekubelet

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"
)

// handler serves what the API server asks of a kubelet.
func (k *kubelets) handler() http.Handler {
	mux := http.NewServeMux()
	handle := func(prefix string, serve func(*shell, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc(prefix+"/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
			if sh := k.shellOf(cache.NewObjectName(r.PathValue("namespace"), r.PathValue("pod")), r.PathValue("container")); sh != nil {
				serve(sh, w, r)
			} else {
				http.Error(w, "the container has not started", http.StatusNotFound)
			}
		})
	}
	handle("/containerLogs", (*shell).serveLog)
	handle("/exec", (*shell).serveExec)
	return mux
}

func (k *kubelets) shellOf(key cache.ObjectName, name string) *shell {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.pods[key]; p != nil {
		for _, c := range slices.Concat(p.init, p.containers) {
			if c.Name == name {
				return c.shell
			}
		}
	}
	return nil
}

func (sh *shell) serveLog(w http.ResponseWriter, _ *http.Request) {
	log, _ := sh.files.read(logFile)
	_, _ = w.Write(log) // the reader has gone
}

func (sh *shell) serveExec(w http.ResponseWriter, r *http.Request) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, sh, "", "", "", r.URL.Query()["command"], options,
		time.Minute, remotecommand.DefaultStreamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

// ExecInContainer implements remotecommand.Executor.
func (sh *shell) ExecInContainer(
	ctx context.Context, _, _, _ string, command []string, in io.Reader, stdout, stderr io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	s := streams{in: in, out: io.Discard, err: io.Discard}
	if stdout != nil {
		s.out = stdout
	}
	if stderr != nil {
		s.err = stderr
	}
	if code := sh.run(ctx, command, s); code != 0 {
		return utilexec.CodeExitError{Err: fmt.Errorf("exit code %d", code), Code: code}
	}
	return nil
}
