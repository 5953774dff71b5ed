// Package progress shows how far a long command has come: a bar on a terminal,
// and a plain line every few seconds elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 5 * time.Second
)

// Meter shows one stage at a time. It is for one goroutine at a time.
type Meter struct {
	out      io.Writer
	terminal bool

	stage        string
	began, shown time.Time
	bar          *progressbar.ProgressBar
}

// New returns a Meter that writes to out.
func New(out io.Writer) *Meter {
	file, isFile := out.(*os.File)
	return &Meter{out: out, terminal: isFile && term.IsTerminal(int(file.Fd()))}
}

// Report is cheap enough to call for each row. total is zero if it is unknown.
// A stage that is over quickly is never shown.
func (m *Meter) Report(stage string, done, total int64) {
	now := time.Now()
	if stage != m.stage {
		m.Clear()
		m.stage, m.began, m.shown = stage, now, now
		if m.terminal {
			m.bar = m.newBar(total)
		}
	}
	switch since := now.Sub(m.shown); {
	case m.terminal && since >= barInterval:
		_ = m.bar.Set64(done)
		m.shown = now
	case !m.terminal && since >= lineInterval:
		m.line(done, total, now.Sub(m.began))
		m.shown = now
	}
}

func (m *Meter) newBar(total int64) *progressbar.ProgressBar {
	if total == 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(m.out),
		progressbar.OptionSetDescription(m.stage),
		progressbar.OptionSetItsString("rows"),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetWidth(20),
		progressbar.OptionSetSpinnerChangeInterval(0), // or a goroutine would draw over later output
		progressbar.OptionClearOnFinish(),
	)
}

func (m *Meter) line(done, total int64, elapsed time.Duration) {
	rate := float64(done) / elapsed.Seconds()
	if total == 0 || done == 0 {
		_, _ = fmt.Fprintf(m.out, "%s: %d rows, %.0f/s\n", m.stage, done, rate)
		return
	}
	left := time.Duration(float64(total-done) / rate * float64(time.Second))
	_, _ = fmt.Fprintf(m.out, "%s: %d of %d rows, %.0f/s, %v left\n",
		m.stage, done, total, rate, left.Round(time.Second))
}

// Clear takes the bar off the screen, so that other text can follow. The next Report draws it again.
func (m *Meter) Clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
}
