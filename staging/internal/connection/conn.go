package connection

import (
	"bufio"
	"net"
	"runtime"
	"sync"
	"time"
)

const bufferSize = 64 << 10

// conn sends together what is written together, and lets answers gather while the server has a backlog.
type conn struct {
	net.Conn
	backlog *Backlog

	reader *bufio.Reader
	// drained is set if the last read took all that had arrived.
	drained bool

	// mu guards the writer, which keeps its first error, and flushing.
	mu       sync.Mutex
	writer   *bufio.Writer
	flushing bool
}

func newConn(raw net.Conn, backlog *Backlog) *conn {
	return &conn{
		Conn: raw, backlog: backlog,
		reader: bufio.NewReaderSize(raw, bufferSize), writer: bufio.NewWriterSize(raw, bufferSize),
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if c.reader.Buffered() > 0 {
		return c.reader.Read(p)
	}
	if wait := c.backlog.gatherTime(); c.drained && wait > 0 {
		time.Sleep(wait) //nolint:forbidigo // the wait is the point
	}
	n, err := c.reader.Read(p)
	c.drained = n+c.reader.Buffered() < bufferSize
	return n, err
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
