package redirect

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/guard"
	"pipit/edge/internal/pages"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// search answers all that is not simply a hot link.
func (h *Handler) search(v *visit) {
	if h.answerChallenge(v) || h.sendToDashboard(v) || h.serveFile(v) || v.IsPost() && h.redeem(v) {
		return
	}
	all := candidates(v)
	lookup, ok := h.admit(v, all)
	if !ok {
		return
	}
	m, err := h.matchWithin(lookup, v, all)
	switch {
	case m.entry != nil && (v.verifies == 0 || v.verifies == m.entry.Workspace):
		h.found(v, m)
	case v.domain != nil && len(v.path) <= 1 && v.domain.RootURL != "":
		send(v, fasthttp.StatusFound, bytesOf(v.domain.RootURL))
	case err != nil:
		h.page(v, pages.Unavailable, pages.Data{RetryAfter: 1})
	default:
		h.notFound(v)
	}
}

// matchWithin tells the guard what a look-up has found, before the answer can take its time.
func (h *Handler) matchWithin(lookup guard.Lookup, v *visit, all []candidate) (m match, err error) {
	defer func() {
		if m.entry == nil {
			lookup.Failed()
		} else {
			lookup.Found(m.entry.Hash)
		}
	}()
	return h.match(v, all)
}

func (h *Handler) found(v *visit, m match) {
	if m.preview {
		h.preview(v, m.entry)
		return
	}
	if _, glued := linkkey.Unglue(text(v.path)); glued != "" && m.Rest == "" {
		v.addToQuery(glued)
	}
	if linkkey.Scanned(text(v.path), m.Code, v.domain.CaseInsensitive) {
		v.addToQuery(behaviour.QRMarker)
	}
	h.answer(v, m.entry, m.Rest)
}

func (v *visit) addToQuery(pairs string) {
	v.query = bytes.TrimSuffix(append([]byte(pairs+"&"), v.query...), []byte("&"))
}

// admit refuses a banned address, unless it asks for a hot link or is within its allowance.
func (h *Handler) admit(v *visit, all []candidate) (guard.Lookup, bool) {
	inMemory := func(c candidate) bool { return c.takes(h.Resolver.Peek(v.domain, c.Code)) }
	if v.verifies != 0 || !h.Guard.MayRefuse(v.addr) || slices.ContainsFunc(all, inMemory) {
		return guard.Lookup{}, true
	}
	lookup, wait := h.Guard.Admit(v.addr, v.Request.Header.Cookie(guard.PassCookie))
	switch {
	case wait == 0:
	case bytes.Contains(v.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/html")):
		h.challenge(v, pages.Data{RetryAfter: wait})
	default:
		h.page(v, pages.Busy, pages.Data{RetryAfter: wait})
	}
	return lookup, wait == 0
}

func (h *Handler) challenge(v *visit, data pages.Data) {
	c := h.Guard.Challenge(v.addr)
	data.Challenge, data.Difficulty = c.Token, c.Difficulty
	h.page(v, pages.Challenge, data)
}

// redeem answers a POST that has a solved challenge.
func (h *Handler) redeem(v *visit) bool {
	token := v.PostArgs().Peek("challenge")
	if len(token) != guard.TokenLength { // a POST that a 307 sends on can have a field of this name too
		return false
	}
	pass, lifetime, ok := h.Guard.Redeem(v.addr, string(token), string(v.PostArgs().Peek("answer")))
	if !ok {
		h.challenge(v, pages.Data{Wrong: true})
		return true
	}
	var cookie fasthttp.Cookie
	cookie.SetKey(guard.PassCookie)
	cookie.SetValue(pass)
	cookie.SetPath("/")
	cookie.SetMaxAge(int(lifetime.Seconds()))
	cookie.SetHTTPOnly(true)
	cookie.SetSameSite(fasthttp.CookieSameSiteLaxMode)
	v.Response.Header.SetCookie(&cookie)
	// Two leading slashes would name another host.
	send(v, fasthttp.StatusSeeOther, samePlace(v, "/", "/"+strings.TrimLeft(string(v.path), `/\`)))
	return true
}

// samePlace returns base with a path and the visit's query.
func samePlace(v *visit, base, path string) []byte {
	return (&behaviour.Options{ForwardPath: true, ForwardQuery: true}).AppendLocation(nil, base, path, v.query)
}

// notFound answers a request whose absence is confirmed.
func (h *Handler) notFound(v *visit) {
	all := candidates(v) // afresh, since the confirmation may have brought the domain
	cutsOver := v.domain != nil && v.domain.CutoverURL != ""
	if v.verifies == 0 {
		h.watchProxies(&v.Incoming)
		if len(all) > 0 {
			h.unknown.add(linkkey.Key{Domain: v.domain.ID, Code: all[0].Code})
		}
		// During a cut-over, an unknown code is as likely a real link of the old service.
		if len(v.path) > 1 && !cutsOver {
			h.Guard.Miss(v.addr, v.Request.Header.Cookie(guard.PassCookie))
		}
	}
	if v.domain == nil && h.hostHint.due() {
		slog.Warn("a request for a host that is no registered domain got 404; add it with `pipit domains add`, "+
			"or make your proxy pass the Host header on", "host", string(v.host[:min(len(v.host), 255)]))
	}
	if !cutsOver || v.verifies != 0 || !behaviour.StaysBelow(string(v.path)) {
		h.noLink(v)
		return
	}
	if len(all) > 0 {
		h.cutOver.add(linkkey.Key{Domain: v.domain.ID, Code: all[0].Code})
	}
	send(v, fasthttp.StatusFound, samePlace(v, v.domain.CutoverURL, string(v.path)))
}

// noLink is the answer for an unknown code, and for a link that must look like one.
func (h *Handler) noLink(v *visit) {
	if v.domain != nil && v.verifies == 0 {
		if len(v.path) > 1 {
			h.Clicks.Miss(v.domain.ID)
		}
		if v.domain.NotFoundURL != "" {
			send(v, fasthttp.StatusFound, bytesOf(v.domain.NotFoundURL))
			return
		}
	}
	h.page(v, pages.NotFound, pages.Data{})
}
