package kit

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
)

// Relay stands between Transport and PostgreSQL, and fails as a network does.
type Relay struct {
	// DSN reaches the database through the relay.
	DSN    string
	server string

	mu     sync.Mutex
	frozen bool
	down   bool
	// commit takes the server's end of the next connection that commits, with the bytes that it was not given.
	commit  chan HeldCommit
	sockets []net.Conn
}

// NewRelay returns one that passes everything on.
func NewRelay(t testing.TB, dsn string) *Relay {
	t.Helper()
	address, err := url.Parse(dsn)
	Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	r := &Relay{server: address.Host}
	address.Host = listener.Addr().String()
	r.DSN = address.String()
	t.Cleanup(func() {
		_ = listener.Close()
		r.CutAll()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.server)
	if err != nil {
		return
	}
	r.mu.Lock()
	r.sockets = append(r.sockets, client, server)
	r.mu.Unlock()
	go func() {
		_, _ = io.Copy(client, server) // However this ends, the connection is over.
		_ = client.Close()
	}()
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := client.Read(buffer)
		r.mu.Lock()
		frozen, down, commit := r.frozen, r.down, r.commit
		isHeld := commit != nil && bytes.HasSuffix(buffer[:n], []byte("commit\x00"))
		if isHeld {
			r.commit = nil
		}
		r.mu.Unlock()
		switch {
		case isHeld:
			// The client goes first, or a test that lets the commit through at once could get the answer to it.
			_ = client.Close()
			commit <- HeldCommit{server: server, message: buffer[:n]}
			return
		case frozen && readErr != nil:
			return
		case frozen:
			continue
		}
		if readErr != nil || down {
			_ = server.Close()
			return
		}
		_, _ = server.Write(buffer[:n]) // A server that has gone ends the copy above.
	}
}

// Freeze lets nothing more reach the server, not even word that a connection has ended.
func (r *Relay) Freeze() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.frozen = true
}

// SetDown says whether each connection is ended as soon as it is used.
func (r *Relay) SetDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// CutAll ends every connection.
func (r *Relay) CutAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, socket := range r.sockets {
		_ = socket.Close()
	}
}

// CutAtCommit ends the next connection that sends a commit, on the client's side alone. To the client,
// that is a slow commit whose answer is lost.
func (r *Relay) CutAtCommit(held chan HeldCommit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commit = held
}

// HeldCommit is a commit that the server has yet to get.
type HeldCommit struct {
	server  net.Conn
	message []byte
}

// End lets the commit through, or loses it.
func (h HeldCommit) End(t testing.TB, arrives bool) {
	t.Helper()
	if !arrives {
		Check(t, h.server.Close())
		return
	}
	_, err := h.server.Write(h.message)
	Check(t, err)
}
