package main

import (
	"context"
	"errors"
	"fmt"
)

// linkSettings are the flags of shorten and of links edit, and their JSON. A flag that is not given is left out.
type linkSettings struct {
	Title           *string  `json:"title,omitzero" help:"A name for lists."`
	Tags            []string `json:"tags,omitzero" name:"tag" help:"Tags; repeat the flag, or use commas."`
	Campaign        *string  `json:"campaign,omitzero" help:"A campaign's name. A new one is made on first use."`
	ExternalID      *string  `json:"external_id,omitzero" name:"external-id" help:"Your own ID of the link or its recipient."`
	StartsAt        moment   `json:"starts_at,omitzero" placeholder:"TIME" help:"Answer 404 until then: 2030-01-31, 2030-01-31T18:00:00+01:00, or 36h or 30d from now."`
	ExpiresAt       moment   `json:"expires_at,omitzero" placeholder:"TIME" help:"Answer 410 from then on."`
	MaxClicks       *int64   `json:"max_clicks,omitzero" placeholder:"N" help:"How many people may pass. 1 makes a one-time link."`
	FallbackURL     *string  `json:"fallback_url,omitzero" placeholder:"URL" help:"Where visitors go in place of a 410."`
	ConfirmPage     *bool    `json:"confirm_page,omitzero" negatable:"" help:"Ask for a button press first, which holds off mail scanners."`
	ConfirmSuspects *bool    `json:"confirm_suspects,omitzero" negatable:"" help:"With --max-clicks: ask for it only where the request looks like a scanner's."`
	Password        *string  `json:"password,omitzero" xor:"password" help:"Ask visitors for this. Other users of this machine can see arguments; prefer --password-file."`
	PasswordFile    *string  `json:"-" xor:"password" placeholder:"FILE" help:"Read the password from a file. - is standard input, or a prompt."`
	RedirectStatus  *int     `json:"redirect_status,omitzero" placeholder:"N" help:"301, 302, 307 or 308."`
	ForwardQuery    *bool    `json:"forward_query,omitzero" negatable:"" help:"Add the visit's query to the destination."`
	ForwardPath     *bool    `json:"forward_path,omitzero" negatable:"" help:"Add what follows the code to the destination's path."`
	Track           *bool    `json:"track_conversions,omitzero" name:"track-conversions" negatable:"" help:"Add a click ID, pipit_id, to the destination, by which a shop reports sales."`
	RateLimit       rate     `json:"rate_limit,omitzero" placeholder:"N/SPAN" help:"The most redirects over all edges, such as 100/s or 500/10m."`
	Rules           jsonFile `json:"rules,omitzero" placeholder:"FILE" help:"Routing rules, as a JSON list. - is standard input."`

	Failover *bool        `json:"failover,omitzero" negatable:"" help:"Use the fallback while health checks find the destination broken."`
	Preview  previewFlags `json:"preview,omitzero" embed:"" prefix:"preview-"`
}

type previewFlags struct {
	Title       *string `json:"title,omitzero" help:"The title of the card that chat apps show."`
	Description *string `json:"description,omitzero" help:"The card's text."`
	Image       *string `json:"image,omitzero" placeholder:"URL" help:"The card's picture."`
}

// takePassword refuses an empty password or path, which an unset shell variable would turn into an open link.
func (s *linkSettings) takePassword(ctx context.Context) error {
	if s.Password != nil && *s.Password == "" {
		return errors.New("--password: is empty")
	}
	if s.PasswordFile == nil {
		return nil
	}
	if *s.PasswordFile == "" {
		return errors.New("--password-file: is empty")
	}
	password, err := readPassword(ctx, *s.PasswordFile)
	if err != nil {
		return fmt.Errorf("--password-file: %w", err)
	}
	s.Password = &password
	return nil
}
