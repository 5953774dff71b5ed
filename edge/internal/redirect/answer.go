package redirect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/shared/behaviour"
	"pipit/shared/ratelimit"
	"pipit/shared/wire"
)

var fallbackLabel = []byte("fallback")

// answer serves a link. rest is the path after its code.
func (h *Handler) answer(v *visit, e *resolve.Entry, rest string) {
	if v.verifies != 0 && v.verifies != e.Workspace {
		h.search(v)
		return
	}
	v.Now = time.Now() // the link may have taken its time
	if h.direct(&v.Incoming, e, rest) {
		send(v, v.Status, v.Location)
		return
	}
	h.Guard.Hit(v.addr)
	// Control can know of a change before the feed has brought it.
	for tries := 3; !h.behave(v, e, rest); tries-- {
		var newer *resolve.Entry
		err := h.Feed.Confirm()
		if err == nil && tries > 1 {
			newer, err = h.Resolver.Find(v.domain, e.Key.Code, false)
		}
		if err != nil || newer == nil {
			h.later(v, e, returnedAttempt(v, e), pages.Unavailable, 1)
			return
		}
		e = newer
	}
}

var plainBehaviour behaviour.Behaviour

// behave serves a visit that is not direct. It reports false if control says that the link has changed.
func (h *Handler) behave(v *visit, e *resolve.Entry, rest string) bool {
	if e.State == wire.Gone {
		e = h.recall(v, e)
	}
	if e == nil {
		return true
	}
	b := cmp.Or(e.Behaviour, &plainBehaviour)
	asksFirst := b.TakesForm() || v.sendsOwnForm()
	keepsMethod := b.Status() == fasthttp.StatusTemporaryRedirect || b.Status() == fasthttp.StatusPermanentRedirect
	switch {
	case e.State == wire.Blocked:
		h.page(v, pages.Harmful, pages.Data{})
	case e.State == wire.Gone || b.Expired(v.Now):
		h.gone(v, e)
	case !b.Started(v.Now):
		h.noLink(v)
	case !v.IsGet() && !v.IsHead() && (asksFirst && !v.IsPost() || !asksFirst && !keepsMethod):
		v.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD")
		plain(v, fasthttp.StatusMethodNotAllowed, "This link takes GET and HEAD.\n")
	case !v.IsPost() && wantsCard(&v.Incoming, b):
		h.card(v, e)
	case v.verifies != 0 && (b.Guarded() || b.ConfirmPage):
		location, _ := h.destination(&v.Incoming, e, rest)
		digest := sha256.Sum256(location)
		v.Response.Header.Set(wire.DigestHeader, hex.EncodeToString(digest[:]))
		plain(v, fasthttp.StatusOK, "")
	default:
		return h.route(v, e, b, rest)
	}
	return true
}

func (h *Handler) gone(v *visit, e *resolve.Entry) {
	if e.Behaviour == nil || e.Behaviour.FallbackURL == "" {
		h.page(v, pages.Gone, pages.Data{})
		if v.verifies == 0 {
			h.Clicks.Gone(e.Key)
		}
		return
	}
	// The entry of a link that is over may still have its destination, which nobody is to learn.
	h.lead(v, fasthttp.StatusFound, bytesOf(e.Behaviour.FallbackURL), func() string { return "" })
	h.record(&v.Incoming, e, fallbackLabel)
}

// route takes a visitor of a live link through its rules, its guards and its rate limit.
func (h *Handler) route(v *visit, e *resolve.Entry, b *behaviour.Behaviour, rest string) bool {
	location, rule := h.destination(&v.Incoming, e, rest)
	if location == nil {
		h.page(v, pages.Restricted, pages.Data{})
		return true
	}
	status, a := b.Status(), attemptOf(v, e)
	guarded := b.Guarded() || b.ConfirmPage
	if guarded && !h.askFirst(v, e, a) {
		return true
	}
	if guarded && v.IsPost() && b.TakesForm() || v.sendsOwnForm() {
		status = fasthttp.StatusSeeOther // a 307 would send the password on to the destination
	}
	// The rate limit comes first, so that no click is spent on a visitor whom it refuses.
	refund, allowed := h.takeTurn(v, e, b, a)
	if !allowed {
		return true
	}
	var verdict wire.Verdict
	if b.Guarded() {
		verdict = h.askControl(v, e, a)
		if verdict.Result != wire.Admitted {
			refund()
			return verdict.Result != wire.Changed
		}
	}
	h.lead(v, status, location, func() string { return h.withoutApp(v, e, b, rest, rule) })
	if h.firstArrival(e, a, verdict) {
		h.record(&v.Incoming, e, rule)
	}
	return true
}

// takeTurn counts a visitor against the link's rate limit, or tells them to wait. refund takes the count back.
func (h *Handler) takeTurn(v *visit, e *resolve.Entry, b *behaviour.Behaviour, a attempt) (refund func(), ok bool) {
	if b.RateLimit == nil || v.verifies != 0 {
		return func() {}, true
	}
	name, began := "link:"+e.Key.String(), time.Now()
	rate := ratelimit.Rate{Limit: b.RateLimit.Requests, Window: time.Duration(b.RateLimit.Seconds) * time.Second}
	taken := h.Limits.Take(context.Background(), name, rate)
	if !taken.Allowed {
		h.later(v, e, a, pages.Busy, taken.ResetSeconds())
		return nil, false
	}
	return func() {
		if time.Since(began) < taken.Reset { // or the next window would allow one too many
			h.Limits.Refund(context.Background(), name, rate)
		}
	}, true
}
