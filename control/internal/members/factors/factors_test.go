package factors

import (
	"bytes"
	"errors"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/encryption"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres/pgtest"
)

const email, secret = "ana@example.com", "a long enough password"

var operator = access.Actor{Name: "operator", Workspace: access.DefaultWorkspace, Role: access.Operator}

func TestMain(m *testing.M) { pgtest.Main(m) }

// person is a member who has just added an app.
type person struct {
	*Service
	*testing.T
	members       *members.Service
	token, key    string
	recoveryCodes []string
}

func (p *person) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *person) refuses(err error, kind problem.Kind) {
	p.Helper()
	if !problem.Is(err, kind) {
		p.Errorf("got %v, want a problem of kind %d", err, kind)
	}
}

func (p *person) session() members.Session {
	p.Helper()
	session, err := p.members.Resume(p.Context(), p.token)
	p.must(err)
	return session
}

func (p *person) owes(step members.Step) members.Session {
	p.Helper()
	session := p.session()
	if session.Owes != step || session.Has(access.Viewer) != (step == members.Nothing) {
		p.Fatalf("the session is %+v, and should owe %d", session, step)
	}
	return session
}

func (p *person) signIn() members.Session {
	p.Helper()
	var err error
	p.token, err = p.members.SignIn(p.Context(), members.Visitor{}, email, secret)
	p.must(err)
	return p.owes(members.Proof)
}

// code is that of the present step. Lower the app's last step before it is used again.
func (p *person) code() string {
	code, err := totp.GenerateCode(p.key, time.Now())
	p.must(err)
	return code
}

func (p *person) exec(sql string) {
	p.Helper()
	_, err := p.DB.Exec(p.Context(), sql)
	p.must(err)
}

func enrol(t *testing.T) (p *person, usedCode string) {
	db, ctx := pgtest.New(t), t.Context()
	p = &person{Service: &Service{DB: db}, T: t}
	var err error
	p.members, err = members.New(db, access.New(db, ""), nil, members.Config{DashboardURL: "http://pipit.test"}, 0)
	p.must(err)
	p.exec(`UPDATE workspaces SET settings = '{"require_second_factor": true}'`)
	invitation, err := p.members.Invite(ctx, operator, members.InvitationDraft{Email: email, Role: access.Admin})
	p.must(err)
	p.token, _, err = p.members.Join(ctx, members.Visitor{}, path.Base(invitation.URL), "", secret)
	p.must(err)

	session := p.owes(members.Enrolment)
	app, err := BeginApp(session, "")
	p.must(err)
	p.key = app.Key
	_, err = p.AddApp(ctx, session, "", app.Key, "no code")
	p.refuses(err, problem.KindInvalid)
	usedCode = p.code()
	p.recoveryCodes, err = p.AddApp(ctx, session, "", app.Key, usedCode)
	p.must(err)
	p.owes(members.Nothing)
	return p, usedCode
}

func TestACodeWorksOnce(t *testing.T) {
	p, used := enrol(t)
	ctx, session := t.Context(), p.signIn()
	p.refuses(p.ProveCode(ctx, session, used), problem.KindInvalid)
	p.exec(`UPDATE factors SET last_step = last_step - 2`)
	p.must(p.ProveCode(ctx, session, used[:3]+" "+used[3:]))
	p.owes(members.Nothing)

	p.must(p.ProveCode(ctx, p.signIn(), " "+strings.ToUpper(p.recoveryCodes[0])))
	held, err := p.List(ctx, p.owes(members.Nothing))
	if p.must(err); held.RecoveryCodes != recoveryCodes-1 {
		t.Errorf("%d codes are left", held.RecoveryCodes)
	}
	p.refuses(p.Remove(ctx, p.session(), held.Factors[0].ID), problem.KindConflict)
	p.refuses(p.ProveCode(ctx, p.signIn(), p.recoveryCodes[0]), problem.KindInvalid)
}

func TestAnOperatorKeepsTheLastFactorThatAnyWorkspaceRequires(t *testing.T) {
	p, _ := enrol(t)
	p.exec(`UPDATE memberships SET role = 'operator'; UPDATE workspaces SET settings = '{}';
		INSERT INTO workspaces (name, settings) VALUES ('strict', '{"require_second_factor": true}')`)
	p.refuses(p.Remove(t.Context(), p.session(), 1), problem.KindConflict)
}

func TestGuessesRunOut(t *testing.T) {
	p, used := enrol(t)
	ctx, session := t.Context(), p.signIn()
	for range maxWrongCodes {
		p.refuses(p.ProveCode(ctx, session, used), problem.KindInvalid)
	}
	p.exec(`UPDATE factors SET last_step = 0`)
	if _, limited := errors.AsType[*password.LimitError](p.ProveCode(ctx, p.signIn(), p.code())); !limited {
		t.Error("a new sign-in got more guesses")
	}
	p.must(p.ProveCode(ctx, p.session(), p.recoveryCodes[1]))
}

func TestNothingGetsRoundTheFactor(t *testing.T) {
	p, _ := enrol(t)
	ctx := t.Context()
	reset, err := p.members.Reset(ctx, operator, members.ResetDraft{Email: email})
	p.must(err)
	p.token, err = p.members.UseReset(ctx, members.Visitor{}, path.Base(reset.URL), secret)
	p.must(err)
	session := p.owes(members.Proof)

	_, addErr := p.AddApp(ctx, session, "", p.key, p.code())
	_, codesErr := p.NewRecoveryCodes(ctx, session)
	for _, err := range []error{
		addErr, codesErr, p.Remove(ctx, session, 1), p.members.Switch(ctx, session, 1), p.members.Accept(ctx, session, ""),
		p.members.ChangePassword(ctx, session, members.Visitor{}, secret, secret), p.members.EndOthers(ctx, session, 0),
	} {
		p.refuses(err, problem.KindUnauthenticated)
	}
	p.refuses(p.Clear(ctx, access.Actor{Workspace: 1, Role: access.Admin}, session.Member), problem.KindForbidden)

	p.must(p.ProveCode(ctx, session, p.recoveryCodes[0]))
	p.exec(`UPDATE sessions SET created_at = now() - interval '1 hour'`)
	_, err = p.NewRecoveryCodes(ctx, p.owes(members.Nothing))
	p.refuses(err, problem.KindForbidden)

	p.must(p.Clear(ctx, operator, session.Member))
	p.token, err = p.members.SignIn(ctx, members.Visitor{}, email, secret)
	p.must(err)
	p.owes(members.Enrolment)
}

func TestAnAppsKeyIsEncryptedOnceThereIsAKey(t *testing.T) {
	p, _ := enrol(t)
	ctx := t.Context()
	for _, keys := range [][2]string{{"first", ""}, {"second", "first"}, {"second", ""}} {
		var err error
		p.Keys, err = encryption.New(keys[0], keys[1])
		p.must(err)
		p.must(p.Reseal(ctx))
	}
	var stored []byte
	if p.must(p.DB.QueryRow(ctx, `SELECT secret FROM factors`).Scan(&stored)); bytes.Contains(stored, []byte(p.key)) {
		t.Error("the key is stored as it is")
	}
	p.exec(`UPDATE factors SET last_step = 0`)
	p.must(p.ProveCode(ctx, p.signIn(), p.code()))
}
