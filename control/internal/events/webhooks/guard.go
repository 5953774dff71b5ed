package webhooks

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"pipit/control/internal/plumbing/problem"
)

const maxURL = 2000

var errPrivate = errors.New("leads to a private or local address, which the operator has not allowed with --webhook-allowed-networks")

// guard keeps requests from the networks around control, except from the ranges that it lists.
type guard []netip.Prefix

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special has the ranges that are not on the internet, beyond those that netip knows.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers' and clouds' own
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("240.0.0.0/4"),      // reserved
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, with Teredo
		netip.MustParsePrefix("2002::/16"),        // 6to4, which can wrap any IPv4 address
	}
)

func within(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(addr) })
}

func (g guard) allows(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	public := addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(special, addr)
	return public && (addr.Is4() || globalIPv6.Contains(addr)) || within(g, addr)
}

// checkURL refuses what can be told without resolving the name. The client checks the rest, on each connection.
func (g guard) checkURL(text string) error {
	if err := problem.CheckText("url", text, maxURL); err != nil {
		return err
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(text, " ") {
		return problem.Invalid("url", "must be an http or https address, such as https://example.com/hooks/pipit")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return problem.Invalid("url", "must have a port from 1 to 65535")
	}
	if u.User != nil {
		return problem.Invalid("url", "cannot hold a user name or a password; the receiver should check the signature")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		host = "127.0.0.1"
	}
	if addr, err := netip.ParseAddr(host); err == nil && !g.allows(addr) {
		return problem.Invalid("url", "%v", errPrivate)
	}
	return nil
}

// client checks the very address that it is about to connect to, so no answer from
// DNS gets round it. It uses no proxy and follows no redirect, which would.
func (g guard) client(timeout time.Duration) *http.Client {
	dialer := &net.Dialer{Timeout: timeout, Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !g.allows(to.Addr()) {
			return errPrivate
		}
		return nil
	}}
	return &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext: dialer.DialContext, TLSHandshakeTimeout: timeout, DisableCompression: true,
			MaxResponseHeaderBytes: 32 << 10, MaxIdleConns: 256, MaxIdleConnsPerHost: roundSize,
			IdleConnTimeout: 30 * time.Second,
		},
	}
}
