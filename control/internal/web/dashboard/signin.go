package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/problem"
)

func (d *Dashboard) signInRoutes() {
	d.page("GET /sign-in", anyone, d.signInPage)
	d.action("/sign-in", anyone, func(v *visit) error {
		return v.enter(d.Members.SignIn(v.ctx, d.options.Proxies.Of(v.r), v.text("email"), v.Form.Get("password")))
	}, d.signInPage)
	d.page("POST /sign-out", access.Viewer, func(v *visit) error {
		v.setCookie(sessionCookie, "", 0)
		return v.finish(d.Members.SignOut(v.ctx, v.Session), "/sign-in", "")
	})

	d.page("GET /join/{token}", anyone, d.joinPage)
	d.action("/join/{token}", anyone, func(v *visit) error {
		return v.enter(d.Members.Join(v.ctx, v.r.PathValue("token"), v.text("email"), v.Form.Get("password")))
	}, d.joinPage)

	d.page("GET /sso", anyone, orBack(d.beginSSO, d.signInPage))
	d.page("GET /sso/callback", anyone, orBack(d.finishSSO, d.signInPage))
}

func (d *Dashboard) signInPage(v *visit) error {
	v.Session = members.Session{}
	v.Form.Del("password")
	return v.render("sign-in", "Sign in", d.Members.HasProvider())
}

type joinPage struct {
	members.Invitation
	Token, Workspace string
	HasProvider      bool
}

func (d *Dashboard) joinPage(v *visit) error {
	token := v.r.PathValue("token")
	invitation, err := d.Members.Invitation(v.ctx, token)
	if err != nil {
		return err
	}
	v.Session = members.Session{}
	if invitation.Email != "" {
		v.Form.Set("email", invitation.Email)
	}
	workspace, err := d.Access.Workspace(v.ctx, access.System(invitation.WorkspaceID))
	return v.show(err, "join", "Join", joinPage{invitation, token, workspace.Name, d.Members.HasProvider()})
}

// enter starts the session that a sign-in gave.
func (v *visit) enter(token string, err error) error {
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, token, members.SessionLifetime)
	if held := v.Held(); held != nil {
		return v.offerHeld(held)
	}
	return v.redirect(localPath(v.text("next")), "")
}

// localPath keeps a sign-in from leading to another site. Browsers read a backslash as a slash.
func localPath(next string) string {
	rooted := strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//")
	if u, err := url.Parse(next); err != nil || u.Host != "" || !rooted || strings.Contains(next, `\`) {
		return "/links"
	}
	return next
}

func (d *Dashboard) beginSSO(v *visit) error {
	// Another site must not be able to make its visitor accept an invitation unseen.
	invitation := v.Query("invitation")
	if invitation != "" && strings.HasSuffix(v.r.Header.Get("Sec-Fetch-Site"), "-site") {
		return v.redirect("/join/"+url.PathEscape(invitation), "")
	}
	location, attempt, err := d.Members.BeginSSO(v.ctx, invitation)
	if err != nil {
		return err
	}
	v.setCookie(attemptCookie, attempt, 10*time.Minute)
	if next := v.Query("next"); next != v.cookie(nextCookie) {
		v.setCookie(nextCookie, next, 10*time.Minute)
	}
	http.Redirect(v.w, v.r, location, http.StatusFound)
	return nil
}

func (d *Dashboard) finishSSO(v *visit) error {
	v.setCookie(attemptCookie, "", 0)
	v.Form.Set("next", v.cookie(nextCookie))
	if v.Query("error") != "" {
		return problem.Forbidden("the provider refused the sign-in, or it was cancelled")
	}
	return v.enter(d.Members.FinishSSO(v.ctx, v.cookie(attemptCookie), v.Query("state"), v.Query("code")))
}
