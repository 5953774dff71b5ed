package dashboard

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"pipit/control/internal/members"
	"pipit/control/internal/members/sso"
	"pipit/control/internal/plumbing/problem"
)

func (d *Dashboard) signInRoutes() {
	d.page("GET /sign-in", anyone, d.signInPage)
	d.action("/sign-in", anyone, func(v *visit) error {
		v.Session = members.Session{}
		return v.enter(d.Members.SignIn(v.ctx, v.visitor(), v.text("email"), v.Form.Get("password")))
	}, d.signInPage)
	d.action("/sign-in/code", anyone, d.proving(func(v *visit) error {
		return d.Factors.ProveCode(v.ctx, v.Session, v.text("code"))
	}), d.signInPage)
	d.action("/sign-in/passkey", anyone, d.proving(func(v *visit) error {
		return d.Factors.ProvePasskey(v.ctx, v.Session, v.origin(), []byte(v.text("answer")))
	}), d.signInPage)
	d.page("POST /sign-out", anyone, func(v *visit) error {
		v.setCookie(sessionCookie, "", 0)
		return v.finish(d.Members.SignOut(v.ctx, v.Session), address("/sign-in", "next", v.Query("next")), "")
	})

	d.page("GET /sso", anyone, orBack(d.beginSSO, d.signInPage))
	d.page("GET /sso/callback", anyone, orBack(d.finishSSO, func(v *visit) error {
		if strings.HasSuffix(v.cookie(attemptCookie), "."+members.ToLink) && v.NeedProof() == nil {
			return d.accountPage(v, nil)
		}
		return d.signInPage(v)
	}))
}

func (v *visit) visitor() members.Visitor {
	return members.Visitor{Address: v.d.options.Proxies.Of(v.r), UserAgent: v.r.UserAgent()}
}

// signInPage asks for the second factor if the session owes that.
func (d *Dashboard) signInPage(v *visit) error {
	v.Form.Del("password")
	v.Form.Del("code")
	if v.Owes == members.Proof {
		held, err := d.Factors.List(v.ctx, v.Session)
		return v.show(err, "second-factor", "Second factor", held)
	}
	v.Session = members.Session{}
	return v.render("sign-in", "Sign in", d.Members.Ways)
}

// proving ends a sign-in with its second factor.
func (d *Dashboard) proving(prove handler) handler {
	return func(v *visit) error {
		if v.Member == 0 {
			return problem.Unauthenticated("that took too long; sign in again")
		}
		if v.Owes == members.Proof { // otherwise the form was sent twice
			if err := prove(v); err != nil {
				return err
			}
		}
		return v.goOn(v.cookie(sessionCookie))
	}
}

// enter starts the session that a sign-in gave.
func (v *visit) enter(token string, err error) error {
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, token, members.SessionLifetime)
	session, err := v.d.Members.Resume(v.ctx, token)
	switch {
	case err != nil:
		return err
	case session.Owes != members.Proof:
		return v.goOn(token)
	case v.Held() == nil:
		return v.redirect(address("/sign-in", "next", v.text("next")), "")
	}
	v.Session = session
	return v.d.signInPage(v)
}

// goOn leads to what the visitor wanted before the sign-in.
func (v *visit) goOn(token string) error {
	if held := v.Held(); held != nil {
		return v.offerHeld(held, token)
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
	// Another site must not be able to make its visitor accept an invitation, or link an account, unseen.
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
	back := sso.Callback{Attempt: v.cookie(attemptCookie), State: v.Query("state"), Code: v.Query("code")}
	token, waiting, err := d.Members.FinishSSO(v.ctx, v.Session, v.visitor(), back)
	if token == "" {
		return v.finish(err, accountPath, "Single sign-on is linked to your account.")
	}
	if waiting != "" {
		v.Form.Set("next", "/join/"+url.PathEscape(waiting))
	}
	return v.enter(token, err)
}
