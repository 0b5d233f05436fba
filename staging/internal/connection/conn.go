package connection

import (
	"bufio"
	"net"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	bufferSize = 64 << 10
	// gatheredBytes fits in a socket's default buffer, so asking for it leaves the kernel's tuning of that alone.
	gatheredBytes = 32 << 10
)

// A pace says how long a connection may leave what arrives unread.
type pace interface {
	gatherTime() (wait time.Duration, cutShort <-chan struct{})
}

// conn sends together what is written together, and lets what arrives gather.
type conn struct {
	net.Conn
	pace pace

	reader *bufio.Reader
	// drained is set if the last read took all that had arrived.
	drained bool
	// received counts the bytes since the connection last gathered.
	received int

	// mu guards the writer, which keeps its first error, and flushing.
	mu       sync.Mutex
	writer   *bufio.Writer
	flushing bool
}

func newConn(raw net.Conn, pace pace) *conn {
	return &conn{
		Conn: raw, pace: pace,
		reader: bufio.NewReaderSize(raw, bufferSize), writer: bufio.NewWriterSize(raw, bufferSize),
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if c.reader.Buffered() > 0 {
		return c.reader.Read(p)
	}
	if c.drained {
		c.gather()
	}
	n, err := c.reader.Read(p)
	filled := n + c.reader.Buffered()
	c.drained, c.received = filled < bufferSize, c.received+filled
	return n, err
}

func (c *conn) gather() {
	wait, cutShort := c.pace.gatherTime()
	if wait == 0 {
		return
	}
	if c.received >= gatheredBytes { // the server may be waiting for room in the window
		wait = min(wait, longestGather)
	}
	c.received = 0
	// Go polls a socket even while nobody reads it, so each packet would still wake a thread.
	c.setLowWater(gatheredBytes)
	defer c.setLowWater(1)
	select {
	case <-time.After(wait):
	case <-cutShort:
	}
}

// setLowWater tells the kernel how many bytes make the socket readable. If that fails, so does the next read.
func (c *conn) setLowWater(bytes int) {
	if socket, ok := c.Conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
			})
		}
	}
}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.writer.Write(p)
	if err == nil && !c.flushing {
		c.flushing = true
		go c.flush()
	}
	return n, err
}

// flush first lets the goroutines that are ready add their requests.
func (c *conn) flush() {
	runtime.Gosched()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushing = false
	if c.writer.Flush() != nil {
		_ = c.Close() // which the reader reports to every request
	}
}
