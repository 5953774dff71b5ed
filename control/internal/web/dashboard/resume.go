package dashboard

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// heldForm is a form that met an ended session. It travels in the sign-in page, so nothing is stored for a stranger.
type heldForm struct {
	Target string
	Fields url.Values
}

// askToSignIn keeps the page, and what was typed into it.
func (d *Dashboard) askToSignIn(v *visit) error {
	back := v.r.URL.RequestURI()
	if v.r.Method != http.MethodGet {
		back = v.cameFrom()
	}
	if back == "/" {
		back = ""
	}
	switch {
	case v.fromPage() && strings.HasPrefix(v.r.Header.Get("Content-Type"), "multipart/"):
		v.skipUpload()
		return v.redirect(address("/sign-in", "next", back),
			"Your session has ended. Sign in, and choose the file again.")
	case !v.fromPage():
		return v.redirect(address("/sign-in", "next", back), "")
	}
	if err := v.readForm(); err != nil {
		return err
	}
	v.Form = url.Values{"next": {back}, "held_target": {v.r.URL.RequestURI()}, "held": {v.r.PostForm.Encode()}}
	v.fail(problem.Unauthenticated("your session has ended, so nothing was done yet; " +
		"sign in to go on with what you sent"))
	return d.signInPage(v)
}

// cameFrom returns the page that a form stood on, unless that was itself the answer to a form.
func (v *visit) cameFrom() string {
	from, err := url.Parse(v.r.Referer())
	if err != nil || from.Path == "" || from.Query().Has("once") {
		return ""
	}
	return from.RequestURI()
}

// Held returns the form that waits for a sign-in, or nil.
func (v *visit) Held() *heldForm {
	fields, err := url.ParseQuery(v.Form.Get("held"))
	target := v.Form.Get("held_target")
	// An address from someone else must not be able to put a form before the visitor.
	if err != nil || localPath(target) != target || v.r.Method != http.MethodPost || v.Query("held_target") != "" {
		return nil
	}
	fields.Del("confirmed") // it may be someone else who signs in
	return &heldForm{target, fields}
}

// offerHeld follows a sign-in that a form waited for, and takes that token's session to the form's workspace.
func (v *visit) offerHeld(held *heldForm, token string) error {
	session, err := v.d.Members.Resume(v.ctx, token)
	if err != nil {
		return err
	}
	target, _ := url.Parse(held.Target) // Held has checked it
	if workspace, err := strconv.ParseInt(target.Query().Get("in"), 10, 32); err == nil {
		_ = v.d.Members.Switch(v.ctx, session, int32(workspace)) // else the form is refused when it is sent
	}
	return v.render("question", "You are signed in again", question{
		Heading: "You are signed in again", Text: "What you sent is kept, and has not been done yet.",
		Button: "Send it now", Harmless: true, Back: localPath(v.text("next")),
		Target: held.Target, Fields: held.Fields,
	})
}
