package dashboard

import (
	"html/template"
	"net/http"
	"slices"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/members/factors"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/qr"
)

const accountPath = "/settings/account"

func (d *Dashboard) accountRoutes() {
	back := func(v *visit) error { return d.accountPage(v, nil) }
	// act adds a form that has nothing to show but a notice.
	act := func(path, notice string, do handler) {
		d.action(accountPath+path, person, func(v *visit) error { return v.finish(do(v), accountPath, notice) }, back)
	}
	d.page("GET "+accountPath, person, back)
	act("", "Your password is changed, and you are signed out everywhere else.", func(v *visit) error {
		return d.Members.ChangePassword(v.ctx, v.Session, v.visitor(), v.Form.Get("current"), v.Form.Get("password"))
	})
	act("/unlink", "Single sign-on is unlinked.", func(v *visit) error { return d.Members.Unlink(v.ctx, v.Session) })
	act("/sessions/end", "Signed out there.", func(v *visit) error {
		return d.Members.EndOthers(v.ctx, v.Session, v.id())
	})
	act("/factors/remove", "The second factor is removed.", func(v *visit) error {
		return d.Factors.Remove(v.ctx, v.Session, v.id())
	})

	d.page("GET "+accountPath+"/app", person, orBack(d.appSetupPage, back))
	d.action(accountPath+"/app", person, func(v *visit) error {
		return v.added(d.Factors.AddApp(v.ctx, v.Session, v.text("name"), v.text("key"), v.text("code")))
	}, d.appSetupPage)
	d.page("POST /passkey/options", anyone, d.passkeyOptions)
	d.action(accountPath+"/passkey", person, func(v *visit) error {
		return v.added(d.Factors.AddPasskey(v.ctx, v.Session, v.origin(), v.text("name"), []byte(v.text("answer"))))
	}, back)
	d.action(accountPath+"/recovery", person, func(v *visit) error {
		return v.added(d.Factors.NewRecoveryCodes(v.ctx, v.Session))
	}, back)
}

type accountPage struct {
	members.Ways
	factors.Held
	Devices     []members.Device
	Memberships []members.Membership
	NewCodes    []string
}

func (d *Dashboard) accountPage(v *visit, newCodes []string) (err error) {
	p := accountPage{Ways: d.Members.Ways, NewCodes: newCodes}
	v.section = accountPath
	clear(v.Form)
	p.Held, err = d.Factors.List(v.ctx, v.Session)
	if err == nil {
		p.Devices, err = d.Members.Devices(v.ctx, v.Session)
	}
	if err == nil && v.Owes == members.Enrolment {
		p.Memberships, err = d.Members.Memberships(v.ctx, v.Session)
	}
	operates := func(m members.Membership) bool { return m.Role == access.Operator && !m.NeedsSSO }
	if slices.ContainsFunc(p.Memberships, operates) { // and so owes the factor in every workspace
		p.Memberships = nil
	}
	return v.show(err, "account", "Your account", p)
}

// added shows recovery codes in the answer itself, so they are never in an address or a cookie.
func (v *visit) added(codes []string, err error) error {
	if err != nil || codes == nil {
		return v.finish(err, accountPath, "The second factor is added.")
	}
	v.Session, err = v.d.Members.Resume(v.ctx, v.cookie(sessionCookie)) // it may have owed this factor
	if err != nil {
		return err
	}
	return v.d.accountPage(v, codes)
}

func (d *Dashboard) appSetupPage(v *visit) error {
	app, err := factors.BeginApp(v.Session, v.r.PostForm.Get("key"))
	if err != nil {
		return err
	}
	printer, err := qr.New(qr.Options{Size: 220, Margin: 4})
	if err != nil {
		return err
	}
	var picture strings.Builder
	err = printer.Draw(&picture, qr.Code{Spellings: []string{app.URI}})
	v.Form.Del("code")
	return v.show(err, "authenticator", "Authenticator app", struct {
		Key     string
		Picture template.HTML
	}{app.Key, template.HTML(picture.String())})
}

// passkeyOptions answers the script that makes or uses a passkey.
func (d *Dashboard) passkeyOptions(v *visit) error {
	options, err := d.Factors.BeginPasskey(v.ctx, v.Session, v.origin())
	if err != nil {
		status, _, message := httperr.Public(err)
		http.Error(v.w, sentence(message), status)
		return nil
	}
	v.w.Header().Set("Content-Type", "application/json")
	_, _ = v.w.Write(options) // the browser may have left
	return nil
}
