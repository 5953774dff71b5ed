package history

import (
	"fmt"
	"time"
)

const (
	// killLoss is how much of its last clicks a killed edge may lose.
	killLoss = 200 * time.Millisecond
	// schedulingNoise is how long a busy machine may keep the edge from its timer.
	schedulingNoise = 300 * time.Millisecond
)

// checkClicks is P5, link by link, so that a lost click cannot hide a doubled one elsewhere.
func (c *checker) checkClicks() {
	dropped := c.Dropped
	for _, l := range c.Links {
		if l.Stored == nil {
			continue
		}
		var served, unanswered, atRisk int
		for _, v := range l.Visits {
			if v.Status == 0 {
				unanswered++
			} else if v.redirected() {
				if served++; c.atRisk(v) {
					atRisk++
				}
			}
		}
		detail := fmt.Sprintf("%s redirected %d times, with %d more unanswered, and has %d clicks", l.Code, served, unanswered, l.Stored.Clicks)
		if doubled := l.Stored.Clicks - served - unanswered; doubled > 0 {
			c.note(&c.DoubledClicks, doubled, false, "P5", detail)
		}
		lost := max(0, served-l.Stored.Clicks)
		owned := min(dropped, max(0, lost-atRisk))
		dropped -= owned
		allowed := min(lost, atRisk) + owned
		c.LostClicks.Allowed += allowed
		if lost > allowed {
			c.note(&c.LostClicks, lost-allowed, false, "P5", detail)
		}
	}
}

// atRisk reports a click that a kill or a rewind may take. Any click before a
// rewind's end may have been committed within it.
func (c *checker) atRisk(v Visit) bool {
	if c.Rewind != nil && v.Begin <= c.Rewind.End {
		return true
	}
	return c.absent(v.Edge, Span{v.Begin, v.End + killLoss + schedulingNoise}, func(a *Absence) bool { return a.Killed })
}
