// Package redirect decides what a visitor gets, whatever the transport.
//
//	Try (never waits) ──┐                 ┌─► a redirect, and its click
//	                    ├─► Hot ─► direct ┤
//	Serve (may wait) ───┘    │            └─► Serve alone: pages, passwords, limits (answer.go)
//	                         └─► Fetch, and Try again; or Serve alone: other meanings of the path, 404 (search.go)
//
// For a plain link in memory, Try allocates nothing and takes no lock but its own lane's, seven times in eight.
package redirect

import (
	"log/slog"
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"pipit/edge/internal/clicks"
	"pipit/edge/internal/follow"
	"pipit/edge/internal/guard"
	"pipit/edge/internal/issued"
	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/edge/internal/uplink"
	"pipit/shared/geo"
	"pipit/shared/linkkey"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
	"pipit/shared/wire"
)

// Parts are what the handler works with.
type Parts struct {
	Feed     *follow.Follower
	Resolver *resolve.Resolver
	Clicks   *clicks.Recorder
	Guard    *guard.Guard
	Limits   *ratelimit.Leases
	Control  *uplink.Client
	Pages    *pages.Set
	Places   *geo.DB
	Networks *geo.Networks

	Challenges *issued.Challenges
	// DashboardURL and its host are set if the dashboard shares the edge's ports.
	DashboardURL, DashboardName string

	Proxies       origin.Proxies
	CountryHeader string
	EdgeToken     string
	CORSOrigins   []string
	// Ready reports whether a load balancer should send visitors here.
	Ready func() bool
}

// Handler is safe for concurrent use.
type Handler struct {
	Parts
	metrics
	cutOver, unknown     tally
	proxyWatch           proxyWatch
	hopAlarm             occasionally
	routes               routeTable
	hostHint, proxyAlarm occasionally
	bots                 *botMemo
}

// New returns the handler.
func New(parts Parts, registry prometheus.Registerer) *Handler {
	h := &Handler{Parts: parts, bots: new(botMemo)}
	h.expose(registry)
	return h
}

// Outcome is how far Try has come.
type Outcome int

// The outcomes. With all but Answered, nothing has been counted.
const (
	NeedsServe Outcome = iota
	NeedsLink          // call Fetch, and then Try again
	Answered           // with the request's Status and Location
)

// Try answers a request if that is a redirect which needs no waiting.
func (h *Handler) Try(in *Incoming) Outcome {
	defer func() { _ = recover() }() // Serve then meets the same cause, and reports it
	e := in.fetched
	if !in.lookedUp {
		if h.Guard.LimitsRate() || in.header.PeekCanonical(verifyHeader) != nil {
			return NeedsServe
		}
		h.begin(in)
		if in.domain == nil || in.domain.Unsupported {
			return NeedsServe
		}
		e = h.hot(in)
		if e == nil {
			e = h.hotScan(in)
		}
		if e == nil && h.mayFetch(in) {
			return NeedsLink
		}
	}
	if e == nil || len(h.CORSOrigins) > 0 && h.needsCORS(in, e) || !h.direct(in, e, "") {
		return NeedsServe
	}
	if !in.lookedUp {
		h.Resolver.CountHit(in.peer.Lane)
	}
	h.count(in, in.Status)
	return Answered
}

// mayFetch reports whether the path as it stands may be a link. If so, no other meaning comes before it.
func (h *Handler) mayFetch(in *Incoming) bool {
	if h.Guard.MayRefuse(in.addr) {
		return false
	}
	code := text(in.path[1:])
	return linkkey.CheckCode(code) == nil && linkkey.Fold(code, in.domain.CaseInsensitive) == code &&
		h.Resolver.MayExist(in.domain, code)
}

// Fetch looks a request's link up without waiting, and calls then when it is done. then must not wait either.
func (h *Handler) Fetch(in *Incoming, then func()) {
	in.then = then
	h.Resolver.Fetch(in.domain, string(in.path[1:]), (*fetching)(in))
}

type fetching Incoming

func (f *fetching) LookedUp(e *resolve.Entry, _ error) {
	f.lookedUp, f.fetched = true, e
	f.then()
}

// visit is a request that may get any answer.
type visit struct {
	*fasthttp.RequestCtx
	Incoming
}

// Serve answers any request.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx, peer Peer) {
	v := visit{RequestCtx: ctx}
	v.Reset(&ctx.Request.Header, ctx.URI(), peer, time.Now())
	defer h.finish(&v)
	h.begin(&v.Incoming)
	if h.answerReady(&v) || h.answerPreflight(&v) {
		return
	}
	if token := v.header.PeekCanonical(verifyHeader); len(token) > 0 {
		verification, ok := wire.ReadVerification(string(token), h.EdgeToken, v.Now)
		if !ok {
			plain(&v, fasthttp.StatusUnauthorized,
				"The "+wire.VerifyHeader+" token has expired, or is of another installation.\n")
			return
		}
		v.verifies = verification.Workspace
	} else if wait, ok := h.Guard.Take(v.addr); !ok {
		h.page(&v, pages.Busy, pages.Data{RetryAfter: wait})
		return
	}
	if v.domain != nil && v.domain.Unsupported {
		h.page(&v, pages.Unavailable, pages.Data{RetryAfter: 1})
		return
	}
	if e := h.hot(&v.Incoming); e != nil && !ctx.IsPost() {
		h.Resolver.CountHit(peer.Lane)
		h.answer(&v, e, "")
		return
	}
	h.search(&v)
}

func (h *Handler) finish(v *visit) {
	if cause := recover(); cause != nil {
		slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
		v.Response.Reset()
		v.SetStatusCode(fasthttp.StatusInternalServerError)
	}
	h.addCORS(v)
	h.count(&v.Incoming, v.Response.StatusCode())
}

// text and bytesOf share memory with their argument, for a callee that neither keeps nor changes it.
func text(b []byte) string    { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
