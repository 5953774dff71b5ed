package main

import (
	"cmp"
	"context"
	"log/slog"

	"pipit/control/internal/cli/client"
	"pipit/control/internal/cli/home"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
)

// dashboardEntry returns the dashboard's address or, while nobody has joined, a link for the first user.
func (c *upCommand) dashboardEntry(ctx context.Context, state *home.State) string {
	first, err := inviteFirstUser(ctx, state)
	if err != nil {
		slog.Warn("could not make a link for the dashboard's first user", "error", err)
	} else if first != "" {
		return first + "\n               (works once, and makes you the operator)"
	}
	return cmp.Or(c.SignIn.DashboardURL, state.URL)
}

func inviteFirstUser(ctx context.Context, state *home.State) (string, error) {
	s, err := (&remote{client.Flags{Server: state.URL, APIKey: state.AdminKey}}).ProvideSession()
	if err != nil {
		return "", err
	}
	joined, err := call[page.Of[members.Member]](ctx, s, at("members"), noBody)
	if err != nil || len(joined.Items) > 0 {
		return "", err
	}
	draft := members.InvitationDraft{Role: "operator"}
	invitation, err := call[members.Invitation](ctx, s, at("invitations").post(), &draft)
	return invitation.URL, err
}
