// Package kit gives tests real databases, servers and programs.
package kit

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// Missing skips a test that lacks something, except in CI, where it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI requires %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Program returns the path of a program, on the PATH or where Debian puts it.
func Program(t testing.TB, name string) string {
	t.Helper()
	// Glob fails only on a malformed pattern.
	postgres, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	for _, candidate := range append([]string{name, "/usr/sbin/" + name}, postgres...) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "the program "+name)
	return ""
}

// Root returns a path within the repository.
func Root(path ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, path...)...)
}

// Write makes a file in a new temporary folder, and returns its path.
func Write[S ~string | ~[]byte](t testing.TB, name string, data S) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(data), 0o600))
	return path
}

// Read returns a file's bytes.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Check(t, err)
	return data
}

// FreeAddress returns an address on loopback that nothing listens on, and that no other test is given meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	// The side that closes a connection first keeps its port for a minute. The system then gives that port to
	// nobody who asks for just any, while a server that names it can still have it.
	client, err := net.Dial("tcp", listener.Addr().String())
	Check(t, err)
	defer client.Close()
	server, err := listener.Accept()
	Check(t, err)
	Check(t, server.Close())
	return listener.Addr().String()
}

// Buffer collects what several goroutines write.
type Buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// Count returns how often some text was written.
func (b *Buffer) Count(text string) int { return strings.Count(b.String(), text) }

// Reset forgets what was written, and frees its memory.
func (b *Buffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = bytes.Buffer{}
}

// Clock is the real time, plus what a test has let pass.
type Clock struct {
	mu    sync.Mutex
	ahead time.Duration
}

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.ahead)
}

// Pass moves the clock on.
func (c *Clock) Pass(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
}
