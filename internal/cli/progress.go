package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress shows on a terminal that work goes on. Elsewhere it shows nothing.
// It ignores failures to draw, which are no reason to stop the work.
type progress struct {
	out *os.File
	bar *progressbar.ProgressBar
	// hasTotal is set while a bar is shown, and clear for a spinner.
	hasTotal bool
}

// start replaces whatever is shown.
func (p *progress) start(label string, total int) {
	p.stop()
	if !isTerminal(p.out) {
		return
	}
	p.hasTotal = total > 0
	p.bar = progressbar.NewOptions(total,
		progressbar.OptionSetWriter(p.out),
		progressbar.OptionSetDescription(label),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSpinnerType(9),
		progressbar.OptionSetSpinnerChangeInterval(150*time.Millisecond),
	)
}

// spin shows a spinner, for work of unknown length.
func (p *progress) spin(label string) { p.start(label, -1) }

func (p *progress) showRowsWritten(done, total int) {
	if !p.hasTotal {
		// The extra step keeps the bar from being full before the rows are checked and committed.
		p.start("Writing rows", total+1)
	}
	if p.bar != nil {
		_ = p.bar.Set(done)
	}
}

func (p *progress) stop() {
	if p.bar == nil {
		return
	}
	_ = p.bar.Finish()
	p.bar = nil
	p.hasTotal = false
}
