package cli

import (
	"io"
	"os"
	"os/signal"
	"syscall"
)

// standardOutput keeps the first failure to write to it, so that no line has to be checked and
// no command can end as if its result had been given.
type standardOutput struct {
	io.Writer
	err error
}

func (o *standardOutput) Write(data []byte) (n int, err error) {
	if o.err == nil {
		n, o.err = o.Writer.Write(data)
	}
	return n, o.err
}

// outliveClosedPipe is for a command that changes something before it prints. The system would end
// it without a word if the reader of its output had gone.
func outliveClosedPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
