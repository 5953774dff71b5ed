package blocklist

import (
	"fmt"
	"net/netip"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

const maxHostBytes = 253

// Hosts is an immutable set of hosts, each with its subdomains. The zero value is empty.
type Hosts struct{ set map[string]struct{} }

// ParseHosts accepts names in any case or script and IP addresses. "*.example.com"
// and ".example.com" mean the same as "example.com".
func ParseHosts(entries []string) (Hosts, error) {
	hosts := Hosts{make(map[string]struct{}, len(entries))}
	for _, entry := range entries {
		host, ok := hostEntry(strings.TrimSpace(entry))
		if !ok {
			return Hosts{}, fmt.Errorf("%q is not a host name or an IP address; "+
				"write it as example.com, with no scheme, port or path", entry)
		}
		hosts.set[host] = struct{}{}
	}
	return hosts, nil
}

// Match returns the closest entry, in lower-case ASCII, that is host or a parent of it.
func (h Hosts) Match(host string) (entry string, ok bool) {
	if len(h.set) == 0 {
		return "", false
	}
	return h.find(canonicalHost(host))
}

// Len counts the distinct entries.
func (h Hosts) Len() int { return len(h.set) }

// find needs no special case for addresses: an IPv4 entry has four numbers, so it is no suffix of another.
func (h Hosts) find(host string) (string, bool) {
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		if _, ok := h.set[host]; ok {
			return host, true
		}
	}
	return "", false
}

func hostEntry(entry string) (string, bool) {
	name, wildcard := strings.CutPrefix(entry, "*.")
	if !wildcard {
		name = strings.TrimPrefix(name, ".")
	}
	host := canonicalHost(name)
	if isAddress(host) {
		return host, true
	}
	// A browser would read 10.1 as 10.0.0.1, but whoever lists it means something else.
	return host, len(host) <= maxHostBytes && isPlain(host) && !endsInNumber(host) &&
		host[0] != '.' && !strings.Contains(host, "..")
}

// canonicalHost gives every spelling of a host the same text. What a browser
// would refuse is only lowered, so that its parent domains still match.
func canonicalHost(host string) string {
	host = strings.TrimRight(host, ".")
	if isPlain(host) && !endsInNumber(host) {
		return host
	}
	if address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")); err == nil {
		return address.Unmap().WithZone("").String()
	}
	shortAddress := endsInNumber(host) && strings.Count(host, ".") < 3
	if !shortAddress && !strings.ContainsAny(host, `/\?#@:`) {
		if u, err := whatwg.Parse("http://" + host + "/"); err == nil {
			return strings.TrimRight(u.Hostname(), ".")
		}
	}
	return strings.ToLower(host)
}

func isPlain(host string) bool {
	for i := range len(host) {
		if c := host[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	return host != ""
}

func endsInNumber(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return strings.HasPrefix(last, "0x") || strings.TrimLeft(last, "0123456789") == ""
}

func isAddress(host string) bool {
	if !endsInNumber(host) && !strings.Contains(host, ":") {
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}
