package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func run(t *testing.T, terminal bool) string {
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		m := &Meter{out: &out, terminal: terminal}
		for done := range int64(11) {
			m.Report("importing", done*100, 4000)
			time.Sleep(time.Second) // on the bubble's clock
		}
	})
	return out.String()
}

func TestPlainLinesComeEveryFewSeconds(t *testing.T) {
	const want = "importing: 500 of 4000 rows, 100/s, 35s left\nimporting: 1000 of 4000 rows, 100/s, 30s left\n"
	if got := run(t, false); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATerminalGetsABarWithRateAndTimeLeft(t *testing.T) {
	got := run(t, true)
	last := got[strings.LastIndex(got, "importing"):]
	if strings.Contains(got, "\n") || !strings.Contains(last, "1000/4000") || !strings.Contains(last, "rows/s) [9s:26s]") {
		t.Errorf("the bar ends as %q", last)
	}
}
