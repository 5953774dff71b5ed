package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	pipit "pipit/control/client"
	"pipit/control/internal/access"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
)

type membersCommand struct {
	remote
	List         listMembers        `cmd:"" default:"withargs" help:"List the workspace's members (the default)." example:"members"`
	Invite       inviteMember       `cmd:"" help:"Make a link by which one person joins." example:"members invite ana@example.com --role admin"`
	Invitations  listInvitations    `cmd:"" help:"List the invitations that are open." example:"members invitations"`
	Withdraw     withdrawInvitation `cmd:"" help:"End an invitation or a reset." example:"members withdraw 12"`
	Role         setMemberRole      `cmd:"" help:"Change a member's role." example:"members role ana@example.com viewer --revoke-keys"`
	Keys         listMemberKeys     `cmd:"" help:"List the keys that go back to a member." example:"members keys ana@example.com"`
	Remove       removeMember       `cmd:"" help:"Remove a member from the workspace." example:"members remove ana@example.com --revoke-keys"`
	Reset        resetMember        `cmd:"" help:"Make a link that sets a member's new password." example:"members reset ana@example.com"`
	ClearFactors clearFactors       `cmd:"" help:"Clear a member's second factors. It needs the operator's key." example:"members clear-factors ana@example.com"`
}

type listMembers struct{ paging }

func (c *listMembers) Run(ctx context.Context, s *session) error {
	const header = "ID,ADDRESS,ROLE,SECOND FACTOR,SIGNED IN"
	return list(ctx, s, at("members"), c.paging, header, func(m members.Member) []string {
		return []string{fmt.Sprint(m.ID), m.Email, string(m.Role), display.Yes(m.SecondFactor),
			display.Time(m.SignedInAt)}
	})
}

type inviteMember struct {
	Email string      `arg:"" optional:"" help:"The person's address. Without one, whoever has the link chooses."`
	Role  access.Role `default:"editor" enum:"viewer,editor,admin,operator" help:"viewer, editor, admin or operator."`
}

func (c *inviteMember) Run(ctx context.Context, s *session) error {
	draft := members.InvitationDraft{Email: c.Email, Role: c.Role}
	return show(ctx, s, at("invitations").post(), &draft, func(i members.Invitation) [][]string {
		return oneTimeLink(i.ID, i.URL, i.Reset, i.Mailed, i.MailError)
	})
}

// oneTimeLink gives the link alone for standard output, for a script to pass on.
func oneTimeLink(id int64, url string, reset, mailed bool, mailError string) [][]string {
	kind, delivery := "invitation", cmp.Or(mailError, "pass it on")
	if reset {
		kind = "password reset"
	}
	if mailed {
		delivery = "it is mailed"
	}
	fmt.Fprintf(os.Stderr, "Made %s %d; %s. It works once, for 7 days.\n", kind, id, delivery)
	return line(url)
}

type listInvitations struct{ paging }

func (c *listInvitations) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("invitations"), c.paging, "ID,ADDRESS,ROLE,BY,EXPIRES", func(i members.Invitation) []string {
		return []string{fmt.Sprint(i.ID), i.Email, string(i.Role), i.CreatedBy, display.Time(&i.ExpiresAt)}
	})
}

type withdrawInvitation struct {
	ID string `arg:"" help:"Its ID."`
}

func (c *withdrawInvitation) Run(ctx context.Context, s *session) error {
	return remove(ctx, s, at("invitations", c.ID), "withdrew", c.ID)
}

type resetMember struct {
	Email string `json:"email" arg:"" help:"The member's address."`
}

func (c *resetMember) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("resets").post(), c, func(r members.Reset) [][]string {
		return oneTimeLink(r.ID, r.URL, true, r.Mailed, r.MailError)
	})
}

type oneMember struct {
	Member string `arg:"" help:"The member's address or ID."`
}

func (c oneMember) id(ctx context.Context, s *session) (string, error) {
	if !strings.Contains(c.Member, "@") {
		return c.Member, nil
	}
	for m, err := range pipit.List[members.Member](ctx, s.api.Client, pipit.Path("members"), nil) {
		if err != nil {
			return "", err
		}
		if strings.EqualFold(m.Email, c.Member) {
			return fmt.Sprint(m.ID), nil
		}
	}
	return "", fmt.Errorf("%s is not a member of this workspace", c.Member)
}

type revokingKeys struct {
	RevokeKeys bool `help:"Also revoke the keys that go back to the member."`
}

type setMemberRole struct {
	oneMember
	Role access.Role `arg:"" enum:"viewer,editor,admin,operator" help:"viewer, editor, admin or operator."`
	revokingKeys
}

func (c *setMemberRole) Run(ctx context.Context, s *session) error {
	id, err := c.id(ctx, s)
	if err != nil {
		return err
	}
	change := members.RoleChange{Role: c.Role, RevokeKeys: c.RevokeKeys}
	return show(ctx, s, at("members", id).patch(), &change, saying[members.Member](c.Member+" is now "+string(c.Role)))
}

type listMemberKeys struct{ oneMember }

func (c *listMemberKeys) Run(ctx context.Context, s *session) error {
	id, err := c.id(ctx, s)
	if err != nil {
		return err
	}
	return list(ctx, s, at("members", id, "keys"), everything, keyHeader, keyRow)
}

type removeMember struct {
	oneMember
	revokingKeys
}

// Run lists the keys first, since nothing names their maker's ID afterwards.
func (c *removeMember) Run(ctx context.Context, s *session) error {
	id, err := c.id(ctx, s)
	if err != nil {
		return err
	}
	keys, err := call[page.Of[access.Key]](ctx, s, at("members", id, "keys"), noBody)
	if err != nil {
		return err
	}
	request := at("members", id).with("revoke_keys", strconv.FormatBool(c.RevokeKeys))
	if err := remove(ctx, s, request, "removed", c.Member); err != nil {
		return err
	}
	for _, key := range keys.Items {
		fate := fmt.Sprint("still works; pipit keys revoke ", key.ID, " ends it")
		if c.RevokeKeys {
			fate = "is revoked"
		}
		fmt.Fprintf(os.Stderr, "Their key %d (%s, %s) %s.\n", key.ID, display.Text(key.Name), key.Role, fate)
	}
	return nil
}

type clearFactors struct{ oneMember }

func (c *clearFactors) Run(ctx context.Context, s *session) error {
	id, err := c.id(ctx, s)
	if err != nil {
		return err
	}
	return remove(ctx, s, at("members", id, "factors"), "cleared", c.Member)
}
