// Package origin finds the address that a request really came from.
package origin

import (
	"bytes"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"unsafe"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies reads addresses and CIDR ranges.
func ParseProxies(list []string) (Proxies, error) {
	var proxies Proxies
	for _, item := range list {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		prefix, err := netip.ParsePrefix(item)
		if addr, addrErr := netip.ParseAddr(item); addrErr == nil {
			prefix, err = netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()), nil
		}
		if err != nil {
			return nil, fmt.Errorf("%q is neither an IP address nor a range such as 10.0.0.0/8", item)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

// UnmarshalText reads a flag's list, which commas separate.
func (p *Proxies) UnmarshalText(text []byte) error {
	more, err := ParseProxies(strings.Split(string(text), ","))
	*p = append(*p, more...)
	return err
}

// Trusts reports whether the address belongs to a proxy.
func (p Proxies) Trusts(addr netip.Addr) bool {
	for _, prefix := range p {
		if prefix.Contains(addr) {
			return true
		}
	}
	return false
}

// Client walks the X-Forwarded-For lines from the right, for as long as the
// address in hand is a proxy's. What stands further left, anyone could have written.
func (p Proxies) Client(peer netip.Addr, forwardedFor [][]byte) netip.Addr {
	peer = peer.Unmap().WithZone("") // a dual-stack listener reports IPv4 peers as ::ffff:a.b.c.d
	for i := len(forwardedFor) - 1; i >= 0; i-- {
		for line := forwardedFor[i]; len(line) > 0; {
			if !p.Trusts(peer) {
				return peer
			}
			comma := bytes.LastIndexByte(line, ',')
			hop, ok := parseHop(bytes.TrimSpace(line[comma+1:]))
			if !ok {
				return peer
			}
			peer, line = hop, line[:max(comma, 0)]
		}
	}
	return peer
}

// Of returns the client's address of a net/http request.
func (p Proxies) Of(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has set it
	var lines [][]byte
	for _, line := range r.Header.Values("X-Forwarded-For") {
		lines = append(lines, []byte(line))
	}
	return p.Client(peer.Addr(), lines)
}

// Before returns who would be taken for the client if that were a proxy too. It is the client if nobody would.
func (p Proxies) Before(client, peer netip.Addr, forwardedFor [][]byte) netip.Addr {
	var room [16]netip.Prefix // which spares most lists an allocation
	more := append(append(Proxies(room[:0]), p...), netip.PrefixFrom(client, client.BitLen()))
	return more.Client(peer, forwardedFor)
}

// parseHop reads an address with or without a port.
func parseHop(hop []byte) (netip.Addr, bool) {
	if end := bytes.IndexByte(hop, ']'); end > 0 && hop[0] == '[' {
		hop = hop[1:end]
	} else if bytes.Count(hop, []byte(":")) == 1 {
		hop = hop[:bytes.IndexByte(hop, ':')]
	}
	hop, _, _ = bytes.Cut(hop, []byte("%"))
	// No copy: without a zone, nothing of the text outlives the call.
	addr, err := netip.ParseAddr(unsafe.String(unsafe.SliceData(hop), len(hop)))
	return addr.Unmap(), err == nil
}

// Network returns what counts as one visitor's address: all of an IPv4
// address, and the /64 of an IPv6 one, since a host can use any address in it.
func Network(addr netip.Addr) netip.Prefix {
	addr = addr.Unmap()
	if addr.Is4() {
		return netip.PrefixFrom(addr, 32)
	}
	return netip.PrefixFrom(addr, 64).Masked()
}
