package members

import (
	"testing"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

func TestTheFirstUserIsTheOperatorAndUsesUpEveryFirstLink(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	earlier, link := f.invite(operator, "", ""), f.invite(operator, "", "")
	_, _, err := f.Join(ctx, address, link, "admin@example.com", "short")
	f.refuses(err, problem.KindInvalid)
	token, _, err := f.Join(ctx, address, link, " Admin@Example.com", secret)
	first := f.resume(token, err)
	if f.is(first, 1, access.Operator); first.Name != "user:admin@example.com" {
		t.Errorf("the first user is %+v", first.Actor)
	}
	f.refuses(f.join(link, "second@example.com"), problem.KindNotFound)
	f.refuses(f.join(earlier, "second@example.com"), problem.KindNotFound)
	_, second := f.member("second@example.com", "")
	f.is(second, 1, access.Editor)
}

func TestLosingARoleCountsAtOnce(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	token, second := f.member("second@example.com", access.Operator)
	_, admin := f.member("admin@example.com", access.Admin)
	other := f.workspace("other")
	f.refuses(f.Switch(ctx, admin, other.Workspace), problem.KindForbidden)
	f.refuses(f.Remove(ctx, admin.Actor, second.Member, false), problem.KindForbidden)
	f.refuses(f.Remove(ctx, admin.Actor, admin.Member, false), problem.KindForbidden)
	switched := f.resume(token, f.Switch(ctx, second, other.Workspace))
	if switched.WorkspaceName != "other" {
		t.Error("the operator did not switch")
	}

	waysBack := []string{f.invite(second.Actor, "", access.Operator), f.invite(switched.Actor, "", access.Admin)}
	f.is(f.resume(token, f.setRole(operator, second.Member, access.Viewer)), 1, access.Viewer)
	for _, invitation := range waysBack {
		f.refuses(f.join(invitation, "again@example.com"), problem.KindNotFound)
	}
	f.must(f.Remove(ctx, admin.Actor, second.Member, false))
	f.ended(token)
	log, err := f.keys.Audit(ctx, operator, page.Request{Limit: 1})
	if f.must(err); log.Items[0].Action != "member.removed" || log.Items[0].Actor != "user:admin@example.com" {
		t.Errorf("the last entry is %+v", log.Items[0])
	}
}

func TestAnUnchangedOrHigherRoleWithdrawsNoInvitation(t *testing.T) {
	f := newFixture(t, Config{})
	_, admin := f.member("admin@example.com", access.Admin)
	invitation := f.invite(admin.Actor, "new@example.com", access.Viewer)
	f.must(f.setRole(operator, admin.Member, access.Admin))
	f.must(f.setRole(operator, admin.Member, access.Operator))
	f.must(f.join(invitation, ""))
}

func TestARemovedAdminsKeysGoWithThem(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	_, admin := f.member("admin@example.com", access.Admin)
	makeKey := func(by access.Actor) (access.Key, access.Actor) {
		t.Helper()
		key, err := f.keys.CreateKey(ctx, by, access.KeyDraft{Name: "k", Role: access.Admin})
		f.must(err)
		actor, err := f.keys.Authenticate(ctx, key.Secret)
		f.must(err)
		return key, actor
	}
	unrelated, _ := makeKey(operator)
	own, ownActor := makeKey(admin.Actor)
	between, betweenActor := makeKey(ownActor)
	last, lastActor := makeKey(betweenActor)
	f.member("viewer@example.com", access.Viewer)
	wayBack, reset := f.invite(betweenActor, "", access.Admin), f.reset(lastActor, "viewer@example.com")
	f.must(f.keys.RevokeKey(ctx, lastActor, between.ID)) // to break the trail

	listed, err := f.Keys(ctx, operator, admin.Member)
	if f.must(err); len(listed) != 2 || listed[0].ID != own.ID || listed[1].ID != last.ID {
		t.Errorf("the admin's keys are %+v", listed)
	}
	f.must(f.Remove(ctx, operator, admin.Member, true))
	for _, key := range []access.Key{own, last} {
		_, err := f.keys.Authenticate(ctx, key.Secret)
		f.refuses(err, problem.KindUnauthenticated)
	}
	_, err = f.keys.Authenticate(ctx, unrelated.Secret)
	f.must(err)
	f.refuses(f.join(wayBack, "admin@example.com"), problem.KindNotFound)
	f.refuses(f.useReset(reset), problem.KindNotFound)

	// Another instance still admits the key for a moment.
	_, err = f.keys.CreateKey(ctx, lastActor, access.KeyDraft{Name: "late"})
	f.refuses(err, problem.KindUnauthenticated)
	_, err = f.Invite(ctx, lastActor, InvitationDraft{})
	f.refuses(err, problem.KindUnauthenticated)
}

func TestAFormerOperatorsKeysGoWhereTheyHaveNoRole(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	_, ana := f.member("ana@example.com", access.Operator)
	foreign, joined := f.workspace("foreign"), f.workspace("joined")
	f.must(f.Accept(ctx, ana, f.invite(joined, "", access.Admin)))
	gone, err := f.keys.CreateKey(ctx, ana.Actor, access.KeyDraft{Name: "k", WorkspaceID: foreign.Workspace})
	f.must(err)
	kept, err := f.keys.CreateKey(ctx, ana.Actor, access.KeyDraft{Name: "k", WorkspaceID: joined.Workspace})
	f.must(err)
	reaches := func(actor access.Actor, want int) {
		t.Helper()
		keys, err := f.Keys(ctx, actor, ana.Member)
		if f.must(err); len(keys) != want {
			t.Errorf("%+v reaches %+v, want %d keys", actor, keys, want)
		}
	}
	reaches(access.System(joined.Workspace), 1) // she is still an operator
	f.must(f.setRole(operator, ana.Member, access.Viewer))
	reaches(joined, 1) // an admin sees nothing of other workspaces

	f.must(f.Remove(ctx, operator, ana.Member, true))
	_, err = f.keys.Authenticate(ctx, gone.Secret)
	f.refuses(err, problem.KindUnauthenticated)
	_, err = f.keys.Authenticate(ctx, kept.Secret)
	f.must(err)
}

func TestALoweredAdminKeepsNoInvitationOfARevokedKey(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	_, admin := f.member("admin@example.com", access.Admin)
	inviteByKey := func() (access.Key, string) {
		key, err := f.keys.CreateKey(ctx, admin.Actor, access.KeyDraft{Name: "k", Role: access.Admin})
		f.must(err)
		actor, err := f.keys.Authenticate(ctx, key.Secret)
		f.must(err)
		return key, f.invite(actor, "", access.Admin)
	}
	revoked, wayBack := inviteByKey()
	_, ofKeptKey := inviteByKey()
	f.must(f.keys.RevokeKey(ctx, operator, revoked.ID))
	f.must(f.setRole(operator, admin.Member, access.Viewer))
	_, err := f.Offer(ctx, wayBack)
	f.refuses(err, problem.KindNotFound)
	_, err = f.Offer(ctx, ofKeptKey)
	f.must(err)
}

func TestAnOperatorOwesASecondFactorThatAnyWorkspaceRequires(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	operators, _ := f.member("ana@example.com", access.Operator)
	admins, _ := f.member("admin@example.com", access.Admin)
	strict := f.workspace("strict")
	_, err := f.keys.UpdateWorkspace(ctx, strict, int64(strict.Workspace), func(w *access.WorkspaceEdit) error {
		w.RequireSecondFactor = true
		return nil
	})
	if ana := f.resume(operators, err); ana.Owes != Enrolment || ana.Role != "" || ana.RequiredBy != "strict" {
		t.Errorf("the operator's session is %+v", ana)
	}
	f.is(f.resume(admins, nil), 1, access.Admin)
}

func TestOnePersonInSeveralWorkspaces(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	first, ana := f.member("ana@example.com", access.Admin)
	second, third := f.workspace("second"), f.workspace("third")

	invitation := f.invite(second, ana.Email, access.Viewer)
	f.refuses(f.join(invitation, ""), problem.KindConflict) // not her password
	token, _, err := f.Join(ctx, address, invitation, "", secret)
	f.is(f.resume(token, err), second.Workspace, access.Viewer)
	f.is(f.resume(first, nil), 1, access.Admin)

	f.refuses(f.Accept(ctx, ana, f.invite(third, "else@example.com", access.Admin)), problem.KindForbidden)
	f.refuses(f.Accept(ctx, ana, f.invite(second, "", access.Admin)), problem.KindConflict)
	f.is(f.resume(first, f.Accept(ctx, ana, f.invite(third, "", access.Editor))), third.Workspace, access.Editor)
	f.is(f.resume(f.SignIn(ctx, address, ana.Email, secret)), third.Workspace, access.Editor)
	f.is(f.resume(first, f.Switch(ctx, ana, second.Workspace)), second.Workspace, access.Viewer)

	kept := f.invite(ana.Actor, "new@example.com", access.Viewer)
	f.is(f.resume(first, f.Remove(ctx, second, ana.Member, true)), 1, access.Admin)
	f.refuses(f.Switch(ctx, ana, second.Workspace), problem.KindForbidden)
	f.refuses(f.Remove(ctx, second, ana.Member, true), problem.KindNotFound)
	f.must(f.join(kept, ""))
}

func TestWhatTheFirstReleaseWritesBesideCounts(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	var id int64
	f.must(f.db.QueryRow(ctx,
		`INSERT INTO members (email, workspace_id, role) VALUES ('old@example.com', 1, 'admin') RETURNING id`).Scan(&id))
	_, err := f.db.Exec(ctx, `UPDATE members SET role = 'editor' WHERE id = $1`, id)
	f.must(err)
	if m, err := f.Get(ctx, operator, id); err != nil || m.Role != access.Editor {
		t.Errorf("got %+v, %v", m, err)
	}
	f.must(f.setRole(operator, id, access.Viewer))
	var old *string
	if f.must(f.db.QueryRow(ctx, `SELECT role FROM members WHERE id = $1`, id).Scan(&old)); old != nil {
		t.Errorf("the first release still reads the role %s", *old)
	}
}

func TestSessionsAndInvitationsEnd(t *testing.T) {
	f, ctx := newFixture(t, Config{}), t.Context()
	elsewhere, _ := f.member("admin@example.com", access.Admin)
	token, err := f.SignIn(ctx, address, "admin@example.com", secret)
	session := f.resume(token, err)
	f.refuses(f.ChangePassword(ctx, session, address, "wrong", otherSecret), problem.KindInvalid)
	f.resume(token, f.ChangePassword(ctx, session, address, secret, otherSecret))
	f.ended(elsewhere)

	strangers, stranger := f.member("editor@example.com", access.Editor)
	f.resume(strangers, f.EndOthers(ctx, session, stranger.ID))
	f.must(f.SignOut(ctx, session))
	f.ended(token)

	invitation, reset := f.invite(operator, "", ""), f.reset(operator, stranger.Email)
	_, err = f.db.Exec(ctx, `UPDATE sessions SET expires_at = now(); UPDATE invitations SET expires_at = now();
		UPDATE resets SET expires_at = now()`)
	f.must(err)
	f.ended(strangers)
	f.refuses(f.join(invitation, "late@example.com"), problem.KindNotFound)
	f.refuses(f.useReset(reset), problem.KindNotFound)
	f.must(f.DeleteExpired(ctx))
}
