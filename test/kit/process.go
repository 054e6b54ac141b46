package kit

import (
	"context"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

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
	p.Stdout = &p.Output
	p.Stderr = &p.Output
	p.Dir = t.TempDir()
	p.WaitDelay = time.Second
	Check(t, command.Start())
	go func() {
		// A test that cares how the program ended reads ProcessState.
		_ = command.Wait()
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
	// Signalling fails if the process has already ended.
	_ = p.Process.Signal(signal)
	p.Wait()
}

// Wait waits for the end of the process.
func (p *Process) Wait() { <-p.ended }
