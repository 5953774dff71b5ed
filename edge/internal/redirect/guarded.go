package redirect

import (
	"context"
	"encoding/json"

	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/edge/internal/uplink"
	"pipit/shared/agent"
	"pipit/shared/wire"
)

// askFirst shows the page that stands before a guarded link, or reports that the visitor is past it.
func (h *Handler) askFirst(v *visit, e *resolve.Entry, a attempt) bool {
	switch b := e.Behaviour; {
	case b.Protected && v.IsPost() && len(v.PostArgs().Peek("password")) > 0:
		return true
	case b.Protected:
		h.form(v, e, a, pages.Password, pages.Data{Wrong: v.IsPost()})
	case automatic(v.header) != 0 || agent.IsBot(v.UserAgent()):
		h.page(v, pages.Withheld, pages.Data{})
		h.record(&v.Incoming, e, nil)
	case !v.IsPost() && (b.ConfirmPage || b.ConfirmSuspects && h.suspect(&v.Incoming)):
		h.form(v, e, a, pages.Confirm, pages.Data{})
	default:
		return true
	}
	return false
}

// sendsOwnForm reports a POST from the page for a password or a confirmation, which can outlast that setting.
func (v *visit) sendsOwnForm() bool {
	return v.IsPost() && string(v.header.Peek("Sec-Fetch-Site")) == "same-origin" &&
		(len(v.PostBody()) == 0 || v.PostArgs().Has("password") || v.PostArgs().Has("attempt"))
}

// askControl has a password checked and a click spent. Unless the result is
// Admitted or Changed, it has answered the visitor. With no word from control it fails closed.
func (h *Handler) askControl(v *visit, e *resolve.Entry, a attempt) wire.Verdict {
	admission := wire.Admission{
		Domain: e.Key.Domain, Code: e.Key.Code, Version: e.Version, Addr: v.addr, Attempt: a.token,
	}
	if e.Behaviour.Protected {
		admission.Password = string(v.PostArgs().Peek("password"))
	}
	var verdict wire.Verdict
	answer, err := uplink.Post(context.Background(), h.Control, wire.PathAdmit, &admission)
	if err != nil || json.Unmarshal(answer, &verdict) != nil {
		verdict = wire.Verdict{}
	}
	switch verdict.Result {
	case wire.Admitted, wire.Changed:
	case wire.UsedUp:
		h.gone(v, e)
	case wire.WrongPassword:
		h.form(v, e, a, pages.Password, pages.Data{Wrong: true})
	case wire.Throttled:
		h.form(v, e, a, pages.Password, pages.Data{Throttled: true, RetryAfter: verdict.RetryAfter})
	default:
		h.later(v, e, a, pages.Unavailable, 1)
	}
	return verdict
}
