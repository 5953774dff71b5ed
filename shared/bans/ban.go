// Package bans keeps the list of banned networks in Redis, where edges add to it
// and follow it, and control lists and lifts.
//
// Redis only carries the list. Each edge holds a copy, and puts back what Redis
// loses. Copies merge in any order, since of two records for a network the same
// one always wins: see Ban.Supersedes.
package bans

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"pipit/shared/origin"
)

const (
	// Capacity bounds the list and each copy of it. The bans that end first make room.
	Capacity = 100_000
	// Memory is how long a ban is kept after its end, so that a repeat counts as one.
	Memory = 24 * time.Hour
)

// Ban is the latest ban of one network. Its times are kept to the millisecond.
type Ban struct {
	Network netip.Prefix `json:"-"`
	Address string       `json:"address" doc:"An IPv4 address or an IPv6 /64."`
	Since   time.Time    `json:"since"`
	Until   time.Time    `json:"until"`
	Strikes int          `json:"strikes" doc:"Bans in a row, with this one."`
	// Lifted marks a record that stays only so that no stale copy brings the ban back.
	Lifted bool `json:"-"`
}

// Of returns a ban of a network that origin.Network gave.
func Of(network netip.Prefix, since, until time.Time, strikes int) Ban {
	address := network.String()
	if network.IsSingleIP() {
		address = network.Addr().String()
	}
	return Ban{
		Network: network, Address: address, Strikes: strikes,
		Since: since.Truncate(time.Millisecond).UTC(), Until: until.Truncate(time.Millisecond).UTC(),
	}
}

// Active reports whether the ban is in force.
func (b Ban) Active(now time.Time) bool { return !b.Lifted && now.Before(b.Until) }

// Supersedes reports whether b replaces another record of its network: the later
// ban wins, and a lift wins over the ban that it lifts. The put script has the same rule.
func (b Ban) Supersedes(old Ban) bool {
	return b.Since.After(old.Since) || b.Since.Equal(old.Since) && b.Lifted && !old.Lifted
}

// ParseNetwork reads an address or an IPv6 /64, and returns the network that a ban of it covers.
func ParseNetwork(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return origin.Network(addr), nil
	}
	if prefix, err := netip.ParsePrefix(text); err == nil && origin.Network(prefix.Addr()) == prefix.Masked() {
		return prefix.Masked(), nil
	}
	return netip.Prefix{}, fmt.Errorf("%q is neither an IP address nor an IPv6 /64", text)
}

// record is "UNTIL SINCE NETWORK STRIKES LIFTED". Times have one width, so that records sort by their end.
func (b Ban) record() string {
	lifted := 0
	if b.Lifted {
		lifted = 1
	}
	return fmt.Sprintf("%s %s %s %d %d", sortable(b.Until), sortable(b.Since), b.Network, b.Strikes, lifted)
}

func sortable(t time.Time) string { return fmt.Sprintf("%014d", t.UnixMilli()) }

func parseRecord(record string) (Ban, bool) {
	fields := strings.Split(record, " ")
	if len(fields) != 5 {
		return Ban{}, false
	}
	until, untilErr := strconv.ParseUint(fields[0], 10, 46)
	since, sinceErr := strconv.ParseUint(fields[1], 10, 46)
	network, networkErr := ParseNetwork(fields[2])
	strikes, strikesErr := strconv.ParseUint(fields[3], 10, 30)
	if untilErr != nil || sinceErr != nil || networkErr != nil || strikesErr != nil {
		return Ban{}, false
	}
	b := Of(network, time.UnixMilli(int64(since)), time.UnixMilli(int64(until)), int(strikes))
	b.Lifted = fields[4] == "1"
	return b, b.record() == record
}
