package redirect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/valyala/fasthttp"

	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/edge/internal/uplink"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
	"pipit/shared/wire"
)

var (
	reportReasons = []string{"phishing", "malware", "spam", "other"}
	reportRate    = ratelimit.Rate{Limit: 20, Window: time.Hour}
)

// preview shows where a link takes this visitor, and takes a report of it.
func (h *Handler) preview(v *visit, e *resolve.Entry) {
	h.Guard.Hit(v.addr)
	v.previews = true
	b, now := cmp.Or(e.Behaviour, &plainBehaviour), time.Now()
	data := pages.Data{Short: v.domain.Name + "/" + e.Key.Code, Destination: e.URL, Varies: len(b.Rules) > 0}
	if e.State == wire.Gone || b.Expired(now) {
		data.Destination, data.Varies = b.FallbackURL, false
	} else if location, _ := h.destination(&v.Incoming, e, ""); location != nil {
		data.Destination = string(location) // the rules may leave nobody for the link's own
	}
	switch {
	case e.State == wire.Blocked:
		h.page(v, pages.Harmful, pages.Data{})
	case !b.Started(now):
		h.noLink(v)
	case data.Destination == "":
		h.page(v, pages.Gone, pages.Data{})
	case v.IsPost():
		h.report(v, e)
	case b.Guarded() || b.ConfirmPage || b.RateLimit != nil || e.Router != nil && e.Router.Blocks:
		h.page(v, pages.Preview, pages.Data{Short: data.Short})
	default:
		// As a browser reads it, which for a disguised host is not how it looks.
		if u, err := whatwg.Parse(data.Destination); err == nil {
			data.Host = u.Hostname()
		}
		h.page(v, pages.Preview, data)
	}
}

func (h *Handler) report(v *visit, e *resolve.Entry) {
	detail := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.ReplaceAll(string(v.PostArgs().Peek("detail")), "\r\n", "\n")))
	reason := string(v.PostArgs().Peek("reason"))
	report := wire.Report{Domain: e.Key.Domain, Code: e.Key.Code, Reason: reason, Detail: string(detail)}
	if !slices.Contains(reportReasons, report.Reason) || len(detail) > 500 {
		plain(v, fasthttp.StatusBadRequest,
			"reason must be phishing, malware, spam or other, and detail at most 500 characters.\n")
		return
	}
	taken := h.Limits.Take(context.Background(), "report:"+origin.Network(v.addr).String(), reportRate)
	if !taken.Allowed {
		h.page(v, pages.Busy, pages.Data{RetryAfter: taken.ResetSeconds()})
	} else if _, err := uplink.Post(context.Background(), h.Control, wire.PathReport, &report); err != nil {
		h.page(v, pages.Unavailable, pages.Data{RetryAfter: 5})
	} else {
		h.page(v, pages.Reported, pages.Data{})
	}
}
