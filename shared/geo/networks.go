package geo

import (
	"context"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"
)

// NetworkKind says who visits from a network.
type NetworkKind uint8

// The kinds of network.
const (
	Ordinary NetworkKind = iota // or not known
	Hosting                     // servers, and so seldom people
	Relay                       // crowds of people, who share its addresses
)

// kinds has the autonomous systems that are not ordinary. Google's own, 15169, is left out: people browse through it.
var kinds = func() map[uint32]NetworkKind {
	all := map[uint32]NetworkKind{}
	for kind, numbers := range map[NetworkKind][]uint32{
		Hosting: {
			8987, 14618, 16509, // Amazon
			8068, 8075, // Microsoft
			19527, 396982, // Google Cloud
			31898, 36351, // Oracle, IBM
			37963, 45102, 45090, 132203, // Alibaba, Tencent
			14061, 16276, 24940, 213230, // DigitalOcean, OVH, Hetzner
			20473, 63949, 51167, 12876, 60781, // Vultr, Linode, Contabo, Scaleway, Leaseweb
			13916, 22843, 26211, 52129, // Proofpoint
			30031, 39588, 42427, 60492, 136792, // Mimecast
			16417, 30215, 30238, // Cisco's mail gateways
			15324, 16880, // Barracuda, Trend Micro
		},
		Relay: {
			714, 20940, 36183, 13335, 54113, // iCloud Private Relay: Apple, Akamai, Cloudflare, Fastly
			22616, 53813, // Zscaler
		},
	} {
		for _, number := range numbers {
			all[number] = kind
		}
	}
	return all
}()

// Networks is a file of autonomous systems held in memory. It is safe for concurrent use.
// A nil *Networks stands for having no file, to which every network is ordinary.
type Networks struct{ file DB }

var networkFile = content{
	name: "network", holds: "autonomous system numbers; use an ASN database",
	has: func(record maxminddb.Result) bool { return decodeASN(record) != 0 },
}

// OpenNetworks reads the .mmdb file at path. It refuses one that holds no autonomous system numbers.
func OpenNetworks(path string) (*Networks, error) {
	n := &Networks{DB{path: path, content: networkFile}}
	if err := n.file.load(); err != nil {
		return nil, err
	}
	return n, nil
}

// Kind returns the kind of an address's network. It does not allocate when the record is in the cache.
func (n *Networks) Kind(addr netip.Addr) NetworkKind {
	if n == nil {
		return Ordinary
	}
	s := n.file.current.Load()
	return lookup(s.reader, &s.kinds, addr, func(record maxminddb.Result) NetworkKind {
		return kinds[decodeASN(record)]
	})
}

// Watch is as DB.Watch, but returns at once if there is no file.
func (n *Networks) Watch(ctx context.Context, every time.Duration, report func(error)) {
	if n != nil {
		n.file.Watch(ctx, every, report)
	}
}

// decodeASN returns 0 for a record that has none. IPinfo writes the number as text, such as AS8075.
func decodeASN(record maxminddb.Result) (number uint32) {
	if record.DecodePath(&number, "autonomous_system_number") == nil && number != 0 {
		return number
	}
	parsed, _ := strconv.ParseUint(strings.TrimPrefix(firstText(record, [][]any{{"asn"}}), "AS"), 10, 32)
	return uint32(parsed)
}
