// Package panics keeps one controller's panic from ending the process.
package panics

import (
	"fmt"
	"runtime/debug"

	"k8s.io/klog/v2"
)

// Catch calls f, and turns a panic into an error after logging its stack.
func Catch(logger klog.Logger, f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			logger.Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return f()
}
