package shlink

import (
	"testing"

	"pipit/control/internal/links"
)

// A link has no counts while ClickHouse is down.
func TestALinkWithoutCountsCanBeOrderedByVisits(t *testing.T) {
	uncounted := showLink(links.View{}, "")
	visited := shortURL{VisitsSummary: new(summarise(1, 0))}
	for _, field := range []string{"visits", "nonBotVisits"} {
		if compare := linkOrders[field]; compare(uncounted, uncounted) != 0 || compare(uncounted, visited) >= 0 {
			t.Errorf("%s: a link without counts does not stand with those that have no visits", field)
		}
	}
}
