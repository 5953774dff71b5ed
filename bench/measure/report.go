// Package measure has the arithmetic and the table of the benchmarks.
package measure

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// Quantile returns the value below which the share q of the values lie.
func Quantile[T float64 | time.Duration](values []T, q float64) T {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(len(sorted)-1, int(q*float64(len(sorted))))]
}

// Median returns the middle value.
func Median[T float64 | time.Duration](values []T) T { return Quantile(values, 0.5) }

// Spread writes a median with the least and the greatest value.
func Spread(format string, values []float64) string {
	return fmt.Sprintf(format+" ("+format+"–"+format+")", Median(values), slices.Min(values), slices.Max(values))
}

// Millis writes a duration in milliseconds.
func Millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// Report prints each row as it is measured.
type Report struct {
	Out io.Writer
	// Missed lists the targets that were not met.
	Missed []string

	results [][2]string
}

// Section starts a group of rows.
func (r *Report) Section(title string) { _, _ = fmt.Fprintf(r.Out, "\n%s\n", title) }

// Noise returns a function that warns if the host has withheld enough time since the call to decide a 99th percentile.
func (r *Report) Noise() func() {
	stolen := Stolen()
	return func() {
		if share := stolen(); share >= 0.01 {
			r.Figure("the host withheld time meanwhile", "%.0f%%, so tail latencies above are the machine's", 100*share)
		}
	}
}

// Figure prints a row that has no target.
func (r *Report) Figure(what, format string, args ...any) {
	_, _ = fmt.Fprintf(r.Out, "  %-52s %s\n", what, fmt.Sprintf(format, args...))
}

// Target prints a row with its verdict.
func (r *Report) Target(what, figure, target string, met bool) {
	verdict := "met"
	if !met {
		verdict, r.Missed = "MISSED", append(r.Missed, what)
	}
	r.Result(what, fmt.Sprintf("%-30s target %s: %s", figure, target, verdict))
}

// NotRun prints a row whose target could not be judged.
func (r *Report) NotRun(what, why string) { r.Result(what, "NOT RUN: "+why) }

// Result prints a row that Recap repeats.
func (r *Report) Result(what, text string) {
	r.Figure(what, "%s", text)
	r.results = append(r.results, [2]string{what, text})
}

// Recap prints the results since the last call together, if there are any.
func (r *Report) Recap(title string) {
	if len(r.results) > 0 {
		r.Section(title)
	}
	for _, result := range r.results {
		r.Figure(result[0], "%s", result[1])
	}
	r.results = nil
}
