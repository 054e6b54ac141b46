package cli

import (
	"bufio"
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"transport/internal/api"
	"transport/internal/fault"
)

// fileFault explains a file that cannot be used. It passes any other error on.
func fileFault(what, path string, err error) error {
	cause, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.NotFound, "The %s %s cannot be opened: there is no such file or folder. Check the path.", what, path)
	}
	return fault.New(fault.Usage, "The %s %s cannot be used: %v. Check the path and your rights to it.", what, path, cause.Err)
}

func readFile(what, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return data, fileFault(what, path, err)
}

// readSecret returns a file's text, less one line end.
func readSecret(what, path string) (string, error) {
	data, err := readFile(what+" file", path)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := api.WithoutLineEnd(string(data))
	if err != nil || text == "" {
		return "", fault.New(fault.Usage, "The %s file %s holds no text. Put the %[1]s in it, on one line.", what, path)
	}
	return text, nil
}

// secretFrom returns the secret in a file if one is named, or else in a variable.
func secretFrom(what, path, variable string) (string, error) {
	if path == "" {
		return os.Getenv(variable), nil
	}
	return readSecret(what, path)
}

// readRoots returns the authorities in a file, or nil for no file.
func readRoots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	data, err := readFile("certificate file", path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, fault.New(fault.Usage, "%s holds no certificate. Give one in PEM form, which begins with -----BEGIN CERTIFICATE-----.", path)
	}
	return roots, nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// ask reads one line from the terminal. A hidden one is not echoed.
func (a *app) ask(ctx context.Context, prompt string, hidden bool) (string, error) {
	terminal := int(a.in.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	_, _ = a.err.WriteString(prompt) // a closed output has no reader to tell
	answer := make(chan string, 1)
	go func() { // the end of input is an empty answer
		if hidden {
			line, _ := term.ReadPassword(terminal)
			a.note("")
			answer <- string(line)
			return
		}
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(terminal, state))
	}
}

// askNew asks for a new secret twice. An empty one is not asked again.
func (a *app) askNew(ctx context.Context, prompt string) (string, error) {
	secret, err := a.ask(ctx, prompt, true)
	if err != nil || secret == "" {
		return "", err
	}
	again, err := a.ask(ctx, "Once more: ", true)
	if err == nil && again != secret {
		err = fault.New(fault.Usage, "The two entries differ. Run the command again.")
	}
	return secret, err
}

// progress shows on a terminal that work goes on. Elsewhere it shows nothing.
type progress struct {
	out     *os.File
	bar     *progressbar.ProgressBar
	counted bool
}

func (p *progress) start(label string, total int) {
	if p.stop(); isTerminal(p.out) {
		p.counted = total > 0
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(label),
			progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSpinnerType(9), progressbar.OptionSetSpinnerChangeInterval(150*time.Millisecond))
	}
}

func (p *progress) spin(label string) { p.start(label, -1) }

func (p *progress) rows(done, total int) {
	if !p.counted {
		p.start("Writing rows", total+1) // full only once the rows are checked and committed
	}
	if p.bar != nil {
		_ = p.bar.Set(done) // progress that cannot be drawn stops nothing
	}
}

func (p *progress) stop() {
	if p.bar != nil {
		_ = p.bar.Finish() // as in rows
		p.bar, p.counted = nil, false
	}
}
