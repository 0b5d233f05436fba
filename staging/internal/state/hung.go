package state

import (
	"fmt"
	"time"
)

// Watch counts the controller as hung, and failing, from when limit has passed
// until done is called. Only one watch of a part may be open at a time.
func (r *Record) Watch(part string, limit time.Duration) (done func()) {
	marked := make(chan struct{})
	timer := time.AfterFunc(limit, func() {
		defer close(marked)
		err := fmt.Errorf("hung for more than %s", limit)
		r.logger.Error(err, "Only a restart may mend this controller", "part", part)
		r.setHung(part, err)
	})
	return func() {
		if !timer.Stop() {
			<-marked
			r.setHung(part, nil)
		}
	}
}

func (r *Record) setHung(part string, err error) {
	r.Report(part, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hung[part] = err; err == nil {
		delete(r.hung, part)
	}
}

// Hung returns an error while any part of the controller is hung.
func (r *Record) Hung() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for part, err := range r.hung {
		return fmt.Errorf("%s: %s: %w", r.name, part, err)
	}
	return nil
}
