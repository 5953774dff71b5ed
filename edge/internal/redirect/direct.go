package redirect

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/resolve"
	"pipit/shared/behaviour"
	"pipit/shared/clickid"
	"pipit/shared/wire"
)

// Peer is the other end of a connection.
type Peer struct {
	Addr netip.Addr
	// Lane differs between callers that run at the same time, and so spreads them over buffers and counters.
	Lane   uint32
	Secure bool
}

// Incoming is a request on any transport, and its redirect. The transport reuses its bytes after the answer.
type Incoming struct {
	Now      time.Time
	Status   int
	Location []byte

	header      *fasthttp.RequestHeader
	host        []byte
	path, query []byte
	peer        Peer
	addr        netip.Addr // the visitor's
	proxied     bool       // by a trusted proxy
	untrusted   bool       // through another proxy
	domain      *wire.Domain
	// verifies is the workspace whose links this request checks, or 0 for a visitor.
	verifies int32
	began    time.Time // of a request that is timed
	// previews says that the visitor only looks at the link, which is no click.
	previews bool
	serial   clickid.Serial // of the click's ID, once it has one

	// Of Fetch.
	then     func()
	lookedUp bool
	fetched  *resolve.Entry
}

// Reset makes it a new request.
func (in *Incoming) Reset(header *fasthttp.RequestHeader, uri *fasthttp.URI, peer Peer, now time.Time) {
	*in = Incoming{
		Now: now, header: header, host: uri.Host(), path: uri.PathOriginal(), query: uri.QueryString(), peer: peer,
	}
}

// begin finds out who asks, and on which domain.
func (h *Handler) begin(in *Incoming) {
	if rand.Uint32()%64 == 0 {
		in.began = time.Now()
	}
	in.addr, in.proxied = in.peer.Addr, h.Proxies.Trusts(in.peer.Addr)
	if in.proxied {
		in.addr = h.Proxies.Client(in.addr, in.header.PeekAll(fasthttp.HeaderXForwardedFor))
	} else {
		in.untrusted = len(in.header.PeekCanonical(forwardedHeader)) > 0
	}
	in.domain = h.Feed.Domains().Find(text(in.host))
}

// hot returns the link that the path names exactly, if it is fresh in memory.
func (h *Handler) hot(in *Incoming) *resolve.Entry {
	if in.domain == nil || len(in.path) <= 1 {
		return nil
	}
	return h.Resolver.Hot(in.domain, in.path[1:])
}

// direct redirects a visit that has nothing in its way, and records its click. rest is the path after the link's code.
// For any other visit it does nothing, and reports false.
func (h *Handler) direct(in *Incoming, e *resolve.Entry, rest string) bool {
	if e.State != wire.Live || !in.header.IsGet() && !in.header.IsHead() {
		return false
	}
	in.Status, in.Location = fasthttp.StatusFound, bytesOf(e.URL)
	var rule []byte
	if b := e.Behaviour; b != nil {
		if b.Guarded() || b.ConfirmPage || b.RateLimit != nil || !b.Started(in.Now) || b.Expired(in.Now) {
			return false
		}
		in.Status = b.Status()
		in.Location, rule = h.destination(in, e, rest)
		if in.Location == nil || behaviour.OpensApp(text(in.Location)) || wantsCard(in, b) {
			return false
		}
	}
	h.Guard.Hit(in.addr)
	h.record(in, e, rule)
	return true
}

// destination returns where a live link leads this visitor, and by which rule. It is nil if a rule blocks them.
func (h *Handler) destination(in *Incoming, e *resolve.Entry, rest string) (location, rule []byte) {
	url := e.URL
	if e.Router != nil && (in.verifies == 0 || len(in.header.Peek(wire.VerifyCountryHeader)) > 0) {
		visitor := behaviour.Visitor{
			Now: in.Now, Addr: in.addr, Query: in.query,
			UserAgent: in.header.UserAgent(), AcceptLanguage: in.header.PeekCanonical(languageHeader),
		}
		if e.Router.NeedsCountry {
			visitor.Country = h.country(in)
		}
		if outcome := e.Router.Route(&visitor, e.Hash); outcome != nil {
			url, rule = outcome.URL, outcome.Label
		}
	}
	switch b := e.Behaviour; {
	case url == "":
		return nil, nil
	case b != nil && in.verifies == 0 && slices.Contains(b.FailedOver, url):
		return bytesOf(b.FallbackURL), fallbackLabel
	case b != nil && (b.ForwardPath || b.ForwardQuery):
		location = b.AppendLocation(make([]byte, 0, len(url)+len(rest)+len(in.query)+1), url, rest, in.query)
	default:
		location = bytesOf(url)
	}
	if e.Behaviour != nil && e.Behaviour.TrackConversions {
		location = h.withClickID(in, e, location, rule)
	}
	return location, rule
}

// CacheControl returns that header's value for a redirect. Without a bound,
// a browser would keep a permanent one for ever, and never see an edit.
func CacheControl(status int) string {
	if status == fasthttp.StatusMovedPermanently || status == fasthttp.StatusPermanentRedirect {
		return anHour
	}
	return noStore
}
