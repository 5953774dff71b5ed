package redirect

import (
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/resolve"
)

// needsCORS reports whether a redirect needs headers that only Serve adds. One that a browser may keep needs Vary
// whoever asks, or a script would later be given the kept answer, which does not allow it.
func (h *Handler) needsCORS(in *Incoming, e *resolve.Entry) bool {
	return len(in.header.Peek(fasthttp.HeaderOrigin)) > 0 || e.Behaviour != nil && e.Behaviour.Permanent()
}

// allowedOrigin returns the value of Access-Control-Allow-Origin, or "" for a page that may not read the answer.
func (h *Handler) allowedOrigin(v *visit) string {
	site := string(v.header.Peek(fasthttp.HeaderOrigin))
	switch {
	case site == "":
	case slices.Contains(h.CORSOrigins, "*"):
		return "*"
	case slices.ContainsFunc(h.CORSOrigins, func(listed string) bool { return strings.EqualFold(listed, site) }):
		return site
	}
	return ""
}

// addCORS lets the listed sites' scripts follow or read an answer. It never allows cookies.
func (h *Handler) addCORS(v *visit) {
	if len(h.CORSOrigins) == 0 {
		return
	}
	v.Response.Header.Add(fasthttp.HeaderVary, fasthttp.HeaderOrigin)
	if allowed := h.allowedOrigin(v); allowed != "" {
		v.Response.Header.Set(fasthttp.HeaderAccessControlAllowOrigin, allowed)
	}
}

// answerPreflight answers for any path, so that it counts no click and tells nothing of a link.
func (h *Handler) answerPreflight(v *visit) bool {
	if len(h.CORSOrigins) == 0 || !v.IsOptions() || len(v.header.Peek(fasthttp.HeaderAccessControlRequestMethod)) == 0 {
		return false
	}
	header := &v.Response.Header
	header.SetStatusCode(fasthttp.StatusNoContent)
	if h.allowedOrigin(v) != "" {
		header.Set(fasthttp.HeaderAccessControlAllowMethods, "*")
		header.Set(fasthttp.HeaderAccessControlAllowHeaders, "*, Authorization")
		header.Set(fasthttp.HeaderAccessControlMaxAge, "600")
	}
	return true
}
