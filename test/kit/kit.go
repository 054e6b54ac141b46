// Package kit gives tests real databases, servers and programs.
package kit

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/fault"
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
	postgres, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name) // the pattern is sound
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

// Check ends a test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fault requires err to be a fault with a code, whose message has each of words.
func Fault(t testing.TB, err error, code fault.Code, words ...string) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %#v, want the fault %s", err, code)
	}
	Has(t, err.Error(), words...)
}

// Has requires text to have each of words.
func Has(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from:\n%.6000s", word, text)
		}
	}
}

// Lacks requires text to have none of words.
func Lacks(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if at := strings.Index(text, word); at >= 0 {
			t.Fatalf("%q must not be in:\n%.1000s", word, text[max(at-300, 0):])
		}
	}
}

// Equal requires two values to be equal.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Eventually waits for something that another process or goroutine does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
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

// Golden compares text with a file, which TRANSPORT_TEST_UPDATE rewrites.
func Golden(t testing.TB, path, text string) {
	t.Helper()
	if os.Getenv("TRANSPORT_TEST_UPDATE") != "" {
		Check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	Same(t, path, strings.Split(text, "\n"), strings.Split(string(Read(t, path)), "\n"))
}

// FreeAddress returns an address on loopback that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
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

// Process is a program that runs until its test ends.
type Process struct {
	*exec.Cmd
	Output Buffer
	ended  chan struct{}
}

// Start runs a program, and waits until it listens on an address.
func Start(t testing.TB, address, program string, args ...string) *Process {
	t.Helper()
	command := exec.CommandContext(context.Background(), program, args...)
	p := &Process{Cmd: command, ended: make(chan struct{})}
	p.Stdout, p.Stderr, p.Dir, p.WaitDelay = &p.Output, &p.Output, t.TempDir(), time.Second
	Check(t, command.Start())
	go func() {
		_ = command.Wait() // tests look at ProcessState
		close(p.ended)
	}()
	t.Cleanup(func() { p.Stop(os.Interrupt) })
	Eventually(t, program+" listens", func() bool {
		select {
		case <-p.ended:
			t.Fatalf("%s has ended:\n%s", program, &p.Output)
		default:
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return p
}

// Stop signals the process, and waits for its end.
func (p *Process) Stop(signal os.Signal) {
	_ = p.Process.Signal(signal) // it may have ended
	p.Wait()
}

// Wait waits for the end of the process.
func (p *Process) Wait() { <-p.ended }
