// Package redirect answers visitors. Serve is the hot path: for a plain link in
// memory it allocates nothing, takes no lock but its click shard's, and waits for nothing.
package redirect

import (
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"pipit/edge/internal/clicks"
	"pipit/edge/internal/follow"
	"pipit/edge/internal/front"
	"pipit/edge/internal/guard"
	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/edge/internal/uplink"
	"pipit/shared/geo"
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

	Proxies       origin.Proxies
	CountryHeader string
	EdgeToken     string
}

// Handler is safe for concurrent use.
type Handler struct {
	Parts
	metrics
	cutOver              cutOverLog
	hostHint, proxyAlarm occasionally
}

// New returns the handler.
func New(parts Parts, registry prometheus.Registerer) *Handler {
	h := &Handler{Parts: parts}
	h.expose(registry)
	return h
}

// visit is one request. Its bytes are the connection's, and are reused after the answer.
type visit struct {
	*fasthttp.RequestCtx
	conn        *front.Conn
	domain      *wire.Domain
	path, query []byte
	addr        netip.Addr
	proxied     bool
	// verifies is the workspace whose links this request checks, or 0 for a visitor.
	verifies int32
}

// Serve answers a request.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx) {
	defer h.finish(ctx, h.sample(ctx))
	uri := ctx.URI()
	v := visit{RequestCtx: ctx, conn: ctx.Conn().(*front.Conn), path: uri.PathOriginal(), query: uri.QueryString()}
	if v.addr = v.conn.Peer; h.Proxies.Trusts(v.addr) {
		v.proxied, v.addr = true, h.Proxies.Client(v.addr, ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor))
	}
	if token := ctx.Request.Header.PeekCanonical(verifyHeader); len(token) > 0 {
		verification, ok := wire.ReadVerification(string(token), h.EdgeToken, time.Now())
		if !ok {
			plain(&v, fasthttp.StatusUnauthorized, "The "+wire.VerifyHeader+" token has expired, or is of another installation.\n")
			return
		}
		v.verifies = verification.Workspace
	} else if wait, ok := h.Guard.Take(v.addr); !ok {
		h.page(&v, pages.Busy, pages.Data{RetryAfter: wait})
		return
	}
	v.domain = h.Feed.Domains().Find(text(uri.Host()))
	if v.domain != nil && v.domain.Unsupported {
		h.page(&v, pages.Unavailable, pages.Data{RetryAfter: 1})
		return
	}
	if v.domain != nil && len(v.path) > 1 && !ctx.IsPost() {
		if e := h.Resolver.Hot(v.domain, v.path[1:]); e != nil {
			h.answer(&v, e, "")
			return
		}
	}
	h.search(&v)
}

// sample picks one request in 64 for the checks that cost too much for all, and returns when it began.
func (h *Handler) sample(ctx *fasthttp.RequestCtx) (began time.Time) {
	picked := rand.Uint32()%64 == 0
	if picked || ctx.ConnRequestNum() == 1 {
		h.noticeProxy(ctx)
	}
	if picked {
		began = time.Now()
	}
	return began
}

func (h *Handler) noticeProxy(ctx *fasthttp.RequestCtx) {
	peer := ctx.Conn().(*front.Conn).Peer
	if len(ctx.Request.Header.PeekCanonical(forwardedHeader)) == 0 || h.Proxies.Trusts(peer) {
		return
	}
	if h.untrusted.Inc(); h.proxyAlarm.due() {
		slog.Warn("REQUESTS COME THROUGH A PROXY THAT IS NOT IN --trusted-proxies: all of its visitors count as one address, and can be banned together", "proxy", peer)
	}
}

func (h *Handler) finish(ctx *fasthttp.RequestCtx, began time.Time) {
	if cause := recover(); cause != nil {
		slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
		ctx.Response.Reset()
		ctx.SetStatusCode(fasthttp.StatusInternalServerError)
	}
	h.count(ctx.Response.StatusCode(), began)
}

// text and bytesOf share memory with their argument, for a callee that neither keeps nor changes it.
func text(b []byte) string    { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
