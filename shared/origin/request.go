package origin

import (
	"net/http"
	"net/netip"
	"strings"
)

// UnmarshalText reads a flag's list, which commas separate.
func (p *Proxies) UnmarshalText(text []byte) error {
	more, err := ParseProxies(strings.Split(string(text), ","))
	*p = append(*p, more...)
	return err
}

// Of returns the client's address of a net/http request.
func (p Proxies) Of(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server has set it
	var lines [][]byte
	for _, line := range r.Header.Values("X-Forwarded-For") {
		lines = append(lines, []byte(line))
	}
	return p.Client(peer.Addr().Unmap().WithZone(""), lines)
}
