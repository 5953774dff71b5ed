package dashboard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/ops"
)

const (
	// anyone is the role of a page that needs no sign-in.
	anyone access.Role = ""
	// person is that of a page about the account itself, which is open while a workspace waits for a second factor.
	person access.Role = "person"

	maxFormBytes = 1 << 20
	pageTimeout  = 30 * time.Second
)

var errorTitles = map[int]string{
	http.StatusNotFound: "Not found", http.StatusForbidden: "Not allowed",
	http.StatusServiceUnavailable: "Try again shortly",
}

var errEnrol = errors.New("the workspace requires a second factor")

type handler func(*visit) error

// page adds a route that answers within pageTimeout.
func (d *Dashboard) page(pattern string, role access.Role, handle handler) {
	timed := d.once(func(v *visit) error {
		var cancel context.CancelFunc
		v.ctx, cancel = context.WithTimeout(v.ctx, pageTimeout)
		defer cancel()
		return handle(v)
	})
	d.route(pattern, role, func(v *visit) error {
		if err := v.readForm(); err != nil {
			return err
		}
		return timed(v)
	})
}

func (v *visit) readForm() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if err := v.r.ParseForm(); errors.Is(err, ops.ErrSlowBody) {
		return problem.Invalid("", "the form %v", err)
	} else if err != nil {
		return problem.Invalid("", "the form is damaged, or larger than the limit of 1 MiB")
	}
	v.Form = v.r.Form
	return nil
}

// action adds a route for a form that stands on the page shown by back.
func (d *Dashboard) action(path string, role access.Role, act, back handler) {
	d.page("POST "+path, role, orBack(confirmed(d.askers()[path], act), back))
}

func orBack(act, back handler) handler {
	return func(v *visit) error {
		err := act(v)
		if err == nil {
			return nil
		}
		v.fail(err)
		return back(v)
	}
}

// stream adds a route that reads its own body, or writes for as long as it takes.
func (d *Dashboard) stream(pattern string, role access.Role, handle handler) {
	d.route(pattern, role, d.once(handle))
}

func (d *Dashboard) route(pattern string, role access.Role, handle handler) {
	d.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := d.newVisit(w, r)
		err := d.admit(v, role)
		switch {
		case problem.Is(err, problem.KindUnauthenticated):
			err = d.askToSignIn(v)
		case errors.Is(err, errEnrol):
			err = v.redirect(accountPath, "")
		case err == nil:
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
			v.faultShown = true
			title := cmp.Or(errorTitles[v.status], "That did not work")
			if err := v.render("error", title, v.Say(v.fault.Error())); err != nil {
				status, _, message := httperr.Public(err)
				http.Error(w, message, status)
			}
		}
	})
}

func (d *Dashboard) admit(v *visit, role access.Role) (err error) {
	if d.crossSite.Check(v.r) != nil {
		return problem.Forbidden("this request came from another site, so nothing was done")
	}
	err = &problem.Error{Kind: problem.KindUnauthenticated}
	if token := v.cookie(sessionCookie); token != "" {
		v.Session, err = d.Members.Resume(v.ctx, token)
	}
	switch {
	case role == anyone:
		return nil
	case err != nil, role == person, v.Owes == members.Proof:
		return cmp.Or(err, v.NeedProof())
	case v.Owes == members.Enrolment:
		return errEnrol
	}
	// A form or a download must not act in another workspace than the one that its page showed.
	if shown := v.r.URL.Query().Get("in"); shown != "" && shown != strconv.Itoa(int(v.Workspace)) {
		return problem.Conflict("", "you have switched to the workspace %s in another tab, so nothing was done",
			v.WorkspaceName)
	}
	return v.Need(role)
}

// fail notes an error for the page that is rendered next.
func (v *visit) fail(err error) {
	v.fault = &problem.Error{}
	if clash, ok := errors.AsType[*clash](err); ok {
		v.Form, v.Differences = clash.form, clash.Differences
	}
	if limit, ok := errors.AsType[*password.LimitError](err); ok {
		v.w.Header().Set("Retry-After", strconv.Itoa(limit.Seconds))
		v.status, v.fault.Message = http.StatusTooManyRequests, limit.Error()
		return
	}
	v.status, v.fault.Field, v.fault.Message = httperr.Public(err)
}
