package history

import (
	"testing"
	"time"
)

func at(begin, end int) Span {
	return Span{time.Duration(begin) * time.Second, time.Duration(end) * time.Second}
}

// sound has a link that was created, served, edited and served again, and a confirmed 404 in between.
func sound() (*History, *Link) {
	l := &Link{
		Code:   "a",
		Writes: []Write{{at(0, 1), "old", true}, {at(4, 5), "new", true}},
		Visits: []Visit{{at(2, 3), 0, 302, "old"}, {at(10, 11), 0, 302, "new"}},
		Stored: &Stored{"new", 2},
	}
	return &History{Links: []*Link{l}, Probes: []Visit{{at(6, 7), 1, 404, ""}}}, l
}

// visit adds one, with its click.
func (l *Link) visit(begin, edge, status int, location string) {
	if l.Visits = append(l.Visits, Visit{at(begin, begin+1), edge, status, location}); status == 302 {
		l.Stored.Clicks++
	}
}

func TestEachPromiseIsCheckedAndEachLimitIsNarrow(t *testing.T) {
	for name, c := range map[string]struct {
		broken string
		change func(*History, *Link)
	}{
		"nothing":                  {"", func(*History, *Link) {}},
		"a lost link":              {"P1", func(_ *History, l *Link) { l.Stored = nil }},
		"a lost edit":              {"P1", func(_ *History, l *Link) { l.Stored.URL = "old" }},
		"a lost uncertain edit":    {"", func(_ *History, l *Link) { l.Stored.URL, l.Writes[1].Acked = "old", false }},
		"an edit lost to a rewind": {"", func(h *History, l *Link) { l.Stored.URL, h.Rewind = "old", new(at(4, 20)) }},
		"an edit before a rewind":  {"P1", func(h *History, l *Link) { l.Stored.URL, h.Rewind = "old", new(at(6, 20)) }},
		"a code issued twice":      {"P1", func(h *History, l *Link) { h.Links, h.Rewind = append(h.Links, l), new(at(0, 20)) }},
		"a doubled create":         {"P1", func(h *History, _ *Link) { h.Strays = []string{"old"} }},
		"404 for a link":           {"P2", func(_ *History, l *Link) { l.visit(2, 1, 404, "") }},
		"503 for a cold link":      {"", func(_ *History, l *Link) { l.visit(2, 1, 503, "") }},
		"an unknown code served":   {"P2", func(h *History, _ *Link) { h.Probes[0].Status = 302 }},
		"going back":               {"P3", func(_ *History, l *Link) { l.visit(12, 0, 302, "old") }},
		"lagging":                  {"", func(_ *History, l *Link) { l.visit(8, 0, 302, "old") }},
		"stale when up to date":    {"P3", func(_ *History, l *Link) { l.visit(8, 1, 302, "old") }},
		"never converging":         {"P3", func(h *History, l *Link) { l.Last, h.Rewind = l.Visits[:1], new(at(0, 20)) }},
		"a failed hot link":        {"P4", func(_ *History, l *Link) { l.Hot = true; l.visit(2, 1, 0, "") }},
		"503 in a flawless time":   {"P4", func(h *History, l *Link) { h.Flawless = new(at(0, 9)); l.visit(2, 1, 503, "") }},
		"a lost click":             {"P5", func(_ *History, l *Link) { l.Stored.Clicks-- }},
		"a doubled click":          {"P5", func(_ *History, l *Link) { l.Stored.Clicks++ }},
		"an unanswered click":      {"", func(_ *History, l *Link) { l.Stored.Clicks++; l.visit(2, 1, 0, "") }},
		"more lost than dropped":   {"P5", func(h *History, l *Link) { l.Stored.Clicks, h.Dropped = 0, 1 }},
		"a limit exceeded":         {"P6", func(_ *History, l *Link) { l.Limit = 1 }},
		"a limit cut short":        {"P6", func(_ *History, l *Link) { l.Limit = 3; l.visit(12, 0, 410, "") }},
		"a changed Location":       {"P7", func(_ *History, l *Link) { l.visit(12, 0, 302, "New") }},
		"a value from the future":  {"P7", func(_ *History, l *Link) { l.visit(2, 1, 302, "new") }},
		"another edge's absence": {"P4", func(h *History, l *Link) {
			l.Hot, h.Absences = true, []*Absence{{Span: at(0, 9)}}
			l.visit(2, 1, 503, "")
		}},
		"the last click before a kill": {"", func(h *History, l *Link) {
			l.Stored.Clicks, h.Absences = 1, []*Absence{{Span: at(11, 12), Killed: true}}
		}},
		"an earlier click before a kill": {"P5", func(h *History, l *Link) {
			l.Stored.Clicks, h.Absences = 0, []*Absence{{Span: at(11, 12), Killed: true}}
		}},
	} {
		h, l := sound()
		c.change(h, l)
		found := h.Check().Violations
		if c.broken == "" && len(found) > 0 || c.broken != "" && (len(found) != 1 || found[0].Promise != c.broken) {
			t.Errorf("%s: found %v, want %q", name, found, c.broken)
		}
	}
}
