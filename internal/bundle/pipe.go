package bundle

import (
	"errors"
	"io"
)

// Packing and unpacking run on another core than the work on the lines. The two hand over this many bytes at a time.
const handoverSize = 256 << 10

// copyAndZero is io.Copy through a buffer that it zeroes, since that holds plaintext.
func copyAndZero(to io.Writer, from io.Reader) error {
	buffer := make([]byte, handoverSize)
	defer clear(buffer)
	// The wrappers hide any shortcut that would use another buffer.
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer)
	return err
}

// writeBehind gives work a writer whose bytes go on to another in the background.
func writeBehind(to io.Writer, work func(io.Writer) error) (err error) {
	from, pipe := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		err := copyAndZero(to, from)
		_ = from.CloseWithError(err)
		copied <- err
	}()
	defer func() {
		pipe.CloseWithError(err)
		if copyErr := <-copied; err == nil {
			err = copyErr
		}
	}()
	return work(pipe)
}

// readAhead gives work a reader whose bytes come from another in the background.
func readAhead(from io.Reader, work func(io.Reader) error) error {
	pipe, to := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		to.CloseWithError(copyAndZero(to, from))
	}()
	defer func() {
		_ = pipe.CloseWithError(errors.New("no more is wanted"))
		<-stopped
	}()
	return work(pipe)
}
