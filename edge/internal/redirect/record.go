package redirect

import (
	"time"

	"pipit/edge/internal/resolve"
	"pipit/shared/behaviour"
	"pipit/shared/wire"
)

// record hands a click's raw bytes on. Control makes sense of them.
func (h *Handler) record(v *visit, e *resolve.Entry, now time.Time, rule []byte) {
	if v.verifies != 0 {
		return
	}
	header := &v.Request.Header
	click := wire.Click{
		UnixMilli: now.UnixMilli(), Flags: automatic(v), Addr: v.addr, Domain: e.Key.Domain, Code: bytesOf(e.Key.Code), Rule: rule,
		UserAgent: header.UserAgent(), Language: header.PeekCanonical(languageHeader), Referrer: header.PeekCanonical(refererHeader), Country: h.country(v),
	}
	if len(v.query) > 0 {
		if click.Source, _ = behaviour.Parameter(v.query, "utm_source"); behaviour.FromQR(v.query) {
			click.Flags |= wire.ClickQR
		}
	}
	h.Clicks.Record(v.conn.Lane, &click)
}

// automatic returns the flags of a request that no person has made, whatever its user agent.
func automatic(v *visit) (flags wire.ClickFlags) {
	if v.IsHead() {
		flags = wire.ClickHead
	}
	// Whatever the purpose (prefetch, prerender, preview), a browser states one only when nobody has clicked.
	for _, name := range purposeHeaders {
		if len(v.Request.Header.PeekCanonical(name)) > 0 {
			flags |= wire.ClickPrefetch
		}
	}
	return flags
}

// country returns the visitor's country in upper case, or nothing.
func (h *Handler) country(v *visit) []byte {
	if v.proxied && h.CountryHeader != "" {
		if code := v.Request.Header.Peek(h.CountryHeader); len(code) == 2 {
			code[0], code[1] = code[0]&^0x20, code[1]&^0x20
			// Cloudflare says XX for an unknown country, and T1 for Tor.
			if min(code[0], code[1]) >= 'A' && max(code[0], code[1]) <= 'Z' && string(code) != "XX" {
				return code
			}
		}
	}
	return bytesOf(h.Places.Lookup(v.addr).Country)
}
