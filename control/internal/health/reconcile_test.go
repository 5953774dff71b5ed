package health

import (
	"testing"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
)

// This test fetches nothing.
func TestNoLinkFailsOverToAFailingFallback(t *testing.T) {
	var l links.Link
	l.Failover = true
	for path, want := range map[string]bool{"/spare": false, "/spare?from=sale": false, "/confirm/ann": true} {
		known := findings{}
		var uses []use
		for i, address := range []string{"https://shop.example/sale", "https://shop.example" + path} {
			u, _ := destination.Parse(address)
			page, _ := pageOf(&l, u)
			uses = append(uses, use{page, address, i == 1})
			known[page.digest] = finding{Check: links.Check{State: links.HealthBroken}}
		}
		if got := known.failedOver(&l, uses); (got != nil) != want {
			t.Errorf("with the fallback %s, %q fail over", path, got)
		}
	}
}
