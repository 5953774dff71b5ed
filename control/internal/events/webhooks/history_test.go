package webhooks

import (
	"testing"

	"pipit/control/internal/links"
	"pipit/shared/wire"
)

// The end-to-end tests meet each link at the version of its event. Here later writes have overtaken it.
func TestAnEventKeepsItsTypeWhenTheLinkHasMovedOn(t *testing.T) {
	link := func(limit, spent int64, blocked string) *links.Link {
		l := &links.Link{Version: 3, Spent: spent, Blocked: blocked}
		l.MaxClicks = limit
		return l
	}
	for name, c := range map[string]struct {
		past history
		link *links.Link
		want [2]string
	}{
		"used up, then given more clicks": {history{{Version: 2}: 1}, link(5, 1, ""), [2]string{LinkUsedUp, LinkChanged}},
		"edited, then used up":            {history{{Version: 1}: 0}, link(1, 1, ""), [2]string{LinkChanged, LinkUsedUp}},
		"used up, then blocked":           {nil, link(1, 1, "harmful"), [2]string{LinkUsedUp, LinkBlocked}},
		"blocked, then edited":            {history{{Version: 2}: 0}, link(0, 0, "harmful"), [2]string{LinkBlocked, LinkChanged}},
		"edited, then deleted":            {nil, &links.Link{Version: 3, Deleted: true}, [2]string{LinkChanged, LinkDeleted}},
	} {
		if got := [2]string{c.past.kindOf(wire.Change{Version: 2}, c.link), c.past.kindOf(wire.Change{Version: 3}, c.link)}; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
