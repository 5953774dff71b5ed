package members

import (
	"net/netip"
	"path"
	"testing"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres/pgtest"
)

const secret = "a long enough password"

var (
	operator = access.Actor{Name: "operator", Workspace: access.DefaultWorkspace, Role: access.Operator}
	address  = netip.MustParseAddr("192.0.2.1")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type fixture struct {
	*Service
	t *testing.T
}

func newFixture(t *testing.T, config Config) fixture {
	config.DashboardURL = "http://pipit.test"
	return fixture{New(pgtest.New(t), nil, config, 0), t}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) refuses(err error, kind problem.Kind) {
	f.t.Helper()
	if !problem.Is(err, kind) {
		f.t.Errorf("got %v, want a problem of kind %d", err, kind)
	}
}

func (f fixture) invite(by access.Actor, email string, role access.Role) string {
	f.t.Helper()
	i, err := f.Invite(f.t.Context(), by, InvitationDraft{email, role})
	f.must(err)
	return path.Base(i.URL)
}

func (f fixture) resume(token string, err error) Session {
	f.t.Helper()
	f.must(err)
	session, err := f.Resume(f.t.Context(), token)
	f.must(err)
	return session
}

func (f fixture) member(email string, role access.Role) (string, Session) {
	f.t.Helper()
	token, err := f.Join(f.t.Context(), f.invite(operator, email, role), "", secret)
	return token, f.resume(token, err)
}

func (f fixture) join(invitation, email string) error {
	_, err := f.Join(f.t.Context(), invitation, email, "another long password")
	return err
}

func (f fixture) ended(token string) {
	f.t.Helper()
	_, err := f.Resume(f.t.Context(), token)
	f.refuses(err, problem.KindUnauthenticated)
}

func TestTheFirstUserIsTheOperatorAndUsesUpEveryFirstLink(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	earlier, link := f.invite(operator, "", ""), f.invite(operator, "", "")
	_, err := f.Join(ctx, link, "admin@example.com", "short")
	f.refuses(err, problem.KindInvalid)
	if first := f.resume(f.Join(ctx, link, " Admin@Example.com", secret)); first.Actor != (access.Actor{Name: "user:admin@example.com", Workspace: 1, Role: access.Operator}) {
		t.Errorf("the first user is %+v", first.Actor)
	}
	f.refuses(f.join(link, "second@example.com"), problem.KindNotFound)
	f.refuses(f.join(earlier, "second@example.com"), problem.KindNotFound)
	if _, second := f.member("second@example.com", ""); second.Role != access.Editor {
		t.Errorf("the second user is %s", second.Role)
	}
}

func TestAnInvitationResetsOnlyTheMemberThatItNames(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	f.member("operator@example.com", access.Operator)
	_, admin := f.member("admin@example.com", access.Admin)
	token, _ := f.member("viewer@example.com", access.Viewer)
	other, err := access.New(f.db, "").CreateWorkspace(ctx, operator, "other")
	f.must(err)

	f.refuses(f.join(f.invite(admin.Actor, "", access.Viewer), "viewer@example.com"), problem.KindConflict)
	f.refuses(f.join(f.invite(access.Actor{Name: "key:1", Workspace: other.ID, Role: access.Admin}, "viewer@example.com", access.Viewer), ""), problem.KindConflict)
	_, err = f.Invite(ctx, admin.Actor, InvitationDraft{Email: "operator@example.com"})
	f.refuses(err, problem.KindInvalid)

	f.must(f.join(f.invite(admin.Actor, "viewer@example.com", access.Admin), ""))
	f.ended(token)
	_, err = f.SignIn(ctx, address, "viewer@example.com", secret)
	f.refuses(err, problem.KindUnauthenticated)
	if reset := f.resume(f.SignIn(ctx, address, "viewer@example.com", "another long password")); reset.Role != access.Viewer {
		t.Errorf("a reset made the viewer %s", reset.Role)
	}
}

func TestLosingARoleCountsAtOnce(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	token, second := f.member("second@example.com", access.Operator)
	_, admin := f.member("admin@example.com", access.Admin)
	other, err := access.New(f.db, "").CreateWorkspace(ctx, operator, "other")
	f.must(err)
	f.refuses(f.Switch(ctx, admin, other.ID), problem.KindForbidden)
	f.refuses(f.Remove(ctx, admin.Actor, second.member), problem.KindForbidden)
	f.refuses(f.Remove(ctx, admin.Actor, admin.member), problem.KindForbidden)
	if f.resume(token, f.Switch(ctx, second, other.ID)).WorkspaceName != "other" {
		t.Error("the operator did not switch")
	}

	wayBack := f.invite(second.Actor, "", access.Operator)
	if now := f.resume(token, f.SetRole(ctx, operator, second.member, access.Viewer)); now.Role != access.Viewer || now.Workspace != 1 {
		t.Errorf("the former operator is %+v", now.Actor)
	}
	f.refuses(f.join(wayBack, "again@example.com"), problem.KindNotFound)
	f.must(f.Remove(ctx, admin.Actor, second.member))
	f.ended(token)
	log, err := access.New(f.db, "").Audit(ctx, operator, page.Request{Limit: 1})
	if f.must(err); log.Items[0].Action != "member.removed" || log.Items[0].Actor != "user:admin@example.com" {
		t.Errorf("the last entry is %+v", log.Items[0])
	}
}

func TestSessionsAndInvitationsEnd(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	elsewhere, _ := f.member("admin@example.com", access.Admin)
	token, err := f.SignIn(ctx, address, "admin@example.com", secret)
	session := f.resume(token, err)
	f.refuses(f.ChangePassword(ctx, session, address, "wrong", "another long password"), problem.KindInvalid)
	f.resume(token, f.ChangePassword(ctx, session, address, secret, "another long password"))
	f.ended(elsewhere)
	f.must(f.SignOut(ctx, session))
	f.ended(token)

	token, _ = f.member("editor@example.com", access.Editor)
	invitation := f.invite(operator, "", "")
	_, err = f.db.Exec(ctx, `UPDATE sessions SET expires_at = now(); UPDATE invitations SET expires_at = now()`)
	f.must(err)
	f.ended(token)
	f.refuses(f.join(invitation, "late@example.com"), problem.KindNotFound)
	f.must(f.DeleteExpired(ctx))
}
