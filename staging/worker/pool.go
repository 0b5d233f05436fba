package worker

import "sync"

// pool starts a queue's workers as they are needed, and keeps them. Most queues never have several keys at once, and
// their idle workers would be a third of the daemon's goroutines.
type pool struct {
	mu sync.Mutex
	// spare is how many more may be started.
	idle, spare int
	startOne    func()
}

func (p *pool) start(group *sync.WaitGroup, most int, work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle, p.spare, p.startOne = 0, most, func() { group.Go(work) }
	p.keepOneIdle()
}

// occupy is called by a worker that begins a sync, and release when that has ended.
func (p *pool) occupy() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle--
	p.keepOneIdle()
}

func (p *pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle++
}

func (p *pool) keepOneIdle() {
	if p.idle == 0 && p.spare > 0 {
		p.idle, p.spare = 1, p.spare-1
		p.startOne()
	}
}
