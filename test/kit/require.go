package kit

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"transport/internal/fault"
)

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

// Same requires two lists to be equal.
func Same(t testing.TB, what string, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.6000s", what, diff)
	}
}

// Eventually waits for something that another process or goroutine does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Golden compares text with a file, which TRANSPORT_TEST_UPDATE rewrites.
func Golden(t testing.TB, path, text string) {
	t.Helper()
	if os.Getenv("TRANSPORT_TEST_UPDATE") != "" {
		Check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	Same(t, path, strings.Split(text, "\n"), strings.Split(string(Read(t, path)), "\n"))
}
