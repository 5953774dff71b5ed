package suite

import (
	"context"
	"crypto/tls"
	"fmt"
	"math"
	"slices"
	"time"

	"pipit/bench/load"
	"pipit/bench/load/driver"
	"pipit/bench/measure"
)

const roundTrip = 100 * time.Millisecond

var journeys = []struct {
	name, protocol string
	trips          float64
}{
	{"first byte over TCP and TLS, in round trips", "", 3},
	{"first byte over HTTP/3, in round trips", driver.HTTP3, 2},
}

// trips needs a link that delays packets: a relay would answer TCP's handshake itself, and hide a round trip.
func (b *Suite) trips(ctx context.Context) error {
	b.Section(fmt.Sprintf("A first visit over a link of %s, with X25519MLKEM768 and the real-sized chain", roundTrip))
	if err := load.CanLayWire(ctx); err != nil {
		for _, journey := range journeys {
			b.NotRun(journey.name, fmt.Sprintf("taps and namespaces need root (%v)", err))
		}
		return nil
	}
	var wire load.Wire
	defer wire.Remove()
	if err := wire.Lay(ctx, roundTrip); err != nil {
		return err
	}
	return b.inArena(ctx, setting{links: 100, tlsHost: wire.Host}, func(a *arena) error {
		for _, journey := range journeys {
			plan := a.secure(driver.Handshake{Protocol: journey.protocol, Exchange: tls.X25519MLKEM768})
			plan.Address = a.edge.tlsAddress
			plan.Connections = 1 // and with no length, one click
			c := &contender{name: journey.name, run: func(int) (load.Round, error) {
				return load.DriveUnder(ctx, wire.Beyond, plan, 0)
			}}
			if err := b.race(c); err != nil {
				return err
			}
			trips := c.each(func(r load.Round) float64 { return r.P50.Seconds() / roundTrip.Seconds() })
			if slices.Min(trips) < 1 {
				return fmt.Errorf("the link does not delay: a visit took %.2f round trips", slices.Min(trips))
			}
			met := math.Round(measure.Median(trips)) <= journey.trips
			b.Target(journey.name, measure.Spread("%.2f", trips), fmt.Sprint(journey.trips), met)
		}
		return nil
	})
}
