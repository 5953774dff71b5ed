package redirect

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/edge/internal/uplink"
	"pipit/shared/ratelimit"
	"pipit/shared/wire"
)

// attempt is a visitor's try at a limited link. Control stores its token with the click that it spends, so a
// visitor who sends the token again arrives without spending another. It is zero for a link with no limit.
type attempt struct {
	token string
	// returned means that the visitor sent the token, and so may send it more than once.
	returned bool
}

// The cookies' names end in the link's hash.
const (
	// retryCookie comes with a page that says to try again.
	retryCookie = "pipit_retry_"
	// formCookie stands in for the field that an operator's form lacks. Like the field, it counts only in a POST.
	formCookie   = "pipit_form_"
	formLifetime = time.Hour
)

var (
	tokenShape = regexp.MustCompile(`^[A-Z2-7]{26,64}$`) // of rand.Text
	onlyOnce   = ratelimit.Rate{Limit: 1, Window: wire.AttemptLifetime}
)

func cookieName(prefix string, e *resolve.Entry) string {
	return prefix + strconv.FormatUint(e.Hash, 36)
}

// returnedAttempt is the attempt that the visitor repeats, if any.
func returnedAttempt(v *visit, e *resolve.Entry) attempt {
	var offered [][]byte
	if v.IsPost() {
		offered = append(offered, v.PostArgs().Peek("attempt"), v.Request.Header.Cookie(cookieName(formCookie, e)))
	}
	for _, token := range append(offered, v.Request.Header.Cookie(cookieName(retryCookie, e))) {
		if tokenShape.Match(token) {
			return attempt{token: string(token), returned: true}
		}
	}
	return attempt{}
}

func attemptOf(v *visit, e *resolve.Entry) attempt {
	if e.Behaviour == nil || e.Behaviour.MaxClicks == 0 {
		return attempt{}
	}
	if a := returnedAttempt(v, e); a.returned {
		return a
	}
	return attempt{token: rand.Text()}
}

// keep has the browser send the token to this path alone, so that cookies of many links do not pile up in a request.
func (a attempt) keep(v *visit, name string, lifetime time.Duration) {
	if a.token == "" {
		return
	}
	cookie := http.Cookie{
		Name: name, Value: a.token, Path: string(v.path), MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if cookie.Valid() != nil {
		cookie.Path = "/"
	}
	v.Response.Header.Add(fasthttp.HeaderSetCookie, cookie.String())
}

// form shows a page that posts the attempt back.
func (h *Handler) form(v *visit, e *resolve.Entry, a attempt, kind pages.Kind, data pages.Data) {
	data.Attempt = a.token
	h.page(v, kind, data)
	if !bytes.Contains(v.Response.Body(), bytesOf(a.token)) {
		a.keep(v, cookieName(formCookie, e), formLifetime)
	}
}

// later shows a page that says to try again, which then is the same attempt.
func (h *Handler) later(v *visit, e *resolve.Entry, a attempt, kind pages.Kind, seconds int) {
	h.page(v, kind, pages.Data{RetryAfter: seconds})
	a.keep(v, cookieName(retryCookie, e), wire.AttemptLifetime)
}

// recall returns a link that has ended as it is for this visitor, who may hold one of its last clicks.
// An edge keeps no destination of such a link. With no word from control it answers the visitor, and returns nil.
func (h *Handler) recall(v *visit, e *resolve.Entry) *resolve.Entry {
	a := returnedAttempt(v, e)
	if !a.returned {
		return e
	}
	recalled, err := h.fetchRecalled(e, a)
	switch {
	case uplink.Refused(err, fasthttp.StatusNotFound):
		return e
	case err != nil:
		h.later(v, e, a, pages.Unavailable, 1)
		return nil
	}
	return recalled
}

func (h *Handler) fetchRecalled(e *resolve.Entry, a attempt) (*resolve.Entry, error) {
	admission := wire.Admission{Domain: e.Key.Domain, Code: e.Key.Code, Attempt: a.token}
	answer, err := uplink.Post(context.Background(), h.Control, wire.PathRecall, &admission)
	if err != nil {
		return nil, err
	}
	link, err := wire.DecodeLink(answer)
	if err != nil {
		return nil, err
	}
	return e.With(link)
}

// firstArrival reports whether an admitted visitor is to be counted. Control cannot tell: it does not
// know which of its answers reached an edge.
func (h *Handler) firstArrival(e *resolve.Entry, a attempt, verdict wire.Verdict) bool {
	if !a.returned || verdict.Click == 0 {
		return true
	}
	name := "arrival:" + e.Key.String() + ":" + a.token + ":" + strconv.FormatInt(verdict.Click, 10)
	return h.Limits.Take(context.Background(), name, onlyOnce).Allowed
}
