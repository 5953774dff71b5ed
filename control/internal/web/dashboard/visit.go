package dashboard

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/download"
	"pipit/shared/zone"
)

const (
	sessionCookie = "pipit_session"
	noticeCookie  = "pipit_notice"
	attemptCookie = "pipit_sso"
	nextCookie    = "pipit_next"
	// The scripts set these two.
	zoneCookie  = "pipit_zone"
	themeCookie = "pipit_theme"

	pageSize     = 50
	stallTimeout = download.StallTimeout
)

// visit is one request and its answer. Templates call its exported methods.
type visit struct {
	members.Session // zero before sign-in
	Form            url.Values
	Zone            *time.Location
	Differences     []difference // that kept the form from being saved

	d          *Dashboard
	ctx        context.Context
	w          http.ResponseWriter
	r          *http.Request
	section    string // where the page belongs, if not under its own path
	token      string // of the forms on the page
	status     int
	fault      *problem.Error
	faultShown bool
}

func (d *Dashboard) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	v := &visit{d: d, ctx: r.Context(), w: w, r: r, status: http.StatusOK, Form: r.URL.Query(), Zone: time.UTC}
	if location, err := zone.Load(v.cookie(zoneCookie)); err == nil {
		v.Zone = location
	}
	return v
}

// origin is the dashboard's address as the browser knows it.
func (v *visit) origin() string {
	scheme := "http://"
	if v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return cmp.Or(strings.TrimRight(v.d.options.URL, "/"), scheme+v.r.Host)
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

// setCookie removes the cookie if the value is empty.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(v.origin(), "https:"),
	})
}

// redirect ends an action. The next page shows the notice.
func (v *visit) redirect(to, notice string) error {
	if notice != "" {
		v.setCookie(noticeCookie, notice, time.Minute)
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// finish redirects, unless the action has failed.
func (v *visit) finish(err error, to, notice string) error {
	if err != nil {
		return err
	}
	return v.redirect(to, notice)
}

// download sends what write writes as a file to save, unless the use case that gave write has failed.
func (v *visit) download(err error, name, contentType string, write func(io.Writer) error) error {
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	download.Send(v.w, contentType, write)
	return nil
}

func (v *visit) text(name string) string { return strings.TrimSpace(v.Form.Get(name)) }

// number reads a control that a page fills in itself. A damaged one gives zero.
func (v *visit) number(name string) int64 {
	n, _ := strconv.ParseInt(v.text(name), 10, 64)
	return n
}

// id reads a row's number. No row has zero.
func (v *visit) id() int64 { return v.number("id") }

func (v *visit) paging() page.Request {
	return page.Request{Cursor: v.Query("cursor"), Limit: pageSize}
}

// Query returns a parameter of the page's address.
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }

// With returns a path with the page's query, changed by pairs of names and values.
func (v *visit) With(path string, pairs ...string) string {
	query := v.r.URL.Query()
	query.Del("in")
	query.Del("once")
	return addressWith(path, query, pairs...)
}

// In is With for an address that must not be used in another workspace than the one that the page shows.
func (v *visit) In(path string, pairs ...string) string {
	return v.With(path, append(pairs, "in", strconv.Itoa(int(v.Workspace)))...)
}

// Post returns where a form posts to.
func (v *visit) Post(path string) string { return v.Once(v.In(path)) }

// Under reports whether the page is at or below a path.
func (v *visit) Under(path string) bool {
	return strings.HasPrefix(cmp.Or(v.section, v.r.URL.Path)+"/", path+"/")
}

// Theme is light, dark, or empty for the system's.
func (v *visit) Theme() string {
	return map[string]string{"light": "light", "dark": "dark"}[v.cookie(themeCookie)]
}

// pager is the links under a list.
type pager struct{ First, Next string }

// Pager returns the links to a list's first and next page.
func (v *visit) Pager(path string, next *string) (p pager) {
	if v.Query("cursor") != "" {
		p.First = v.With(path, "cursor", "")
	}
	if next != nil {
		p.Next = v.With(path, "cursor", *next, "made", "", "on", "")
	}
	return p
}
