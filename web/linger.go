package web

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"transport/internal/bundle"
)

// lingerTime is the longest that a connection is read after its last answer.
const lingerTime = time.Minute

// Linger returns a listener whose connections close gently. Closing a socket that has unread data resets it,
// which destroys an answer that the peer has yet to read, and makes a proxy count the node as failed.
// It goes beneath TLS, and so covers the answers that net/http gives by itself too.
func Linger(listener net.Listener, limits bundle.Size) net.Listener {
	return &lingeringListener{Listener: listener, maxBytes: limits.Bundle + discardMargin}
}

type lingeringListener struct {
	net.Listener
	maxBytes int64
	closed   atomic.Bool
}

func (l *lingeringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &lingeringConn{TCPConn: tcp, listener: l}, nil
	}
	return conn, err
}

func (l *lingeringListener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

type lingeringConn struct {
	*net.TCPConn
	listener *lingeringListener
	once     sync.Once
}

// Close returns at once, so that no stop waits for a connection that lingers.
func (c *lingeringConn) Close() error {
	// A server that stops closes connections which it is still reading, and those reads must end.
	if c.listener.closed.Load() {
		return c.TCPConn.Close()
	}
	c.once.Do(func() { go c.linger() })
	return nil
}

// linger discards what arrives until the peer hangs up. Each error means that it has, or that the time is over.
func (c *lingeringConn) linger() {
	defer func() { _ = c.TCPConn.Close() }()
	_ = c.CloseWrite()
	_ = c.SetReadDeadline(time.Now().Add(lingerTime))
	if _, err := io.CopyN(io.Discard, c.TCPConn, c.listener.maxBytes); err == nil {
		// nginx looks for an answer only when it can send no more.
		time.Sleep(time.Second)
	}
}
