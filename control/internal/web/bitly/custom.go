package bitly

import (
	"cmp"
	"context"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/gate"
)

// A custom back-half is a link of its own, with the destination that its bitlink has at that moment.

type custom struct {
	CustomBitlink string   `json:"custom_bitlink"`
	Bitlink       bitlink  `json:"bitlink"`
	History       []string `json:"bitlink_history"`
}

func (c *call) showCustom(own, target links.View) custom {
	shown := custom{c.show(own).ID, c.show(target), []string{}}
	shown.Bitlink.CustomBitlinks = []string{own.ShortURL}
	return shown
}

// target refuses a link whose guards a second name would get round. The answer shows it, so the key must read links.
func (c *call) target(ctx context.Context, id string) (links.View, error) {
	if err := gate.Reading.Check(c.actor); err != nil {
		return links.View{}, err
	}
	v, err := c.find(ctx, "bitlink_id", id)
	guarded := v.Protected || v.MaxClicks != nil || v.RateLimit != nil || v.StartsAt != nil || len(v.Rules) > 0
	if err == nil && (guarded || v.Status != links.StatusActive) {
		err = problem.Invalid("bitlink_id", "must be a live link with no password, limit, start or rules")
	}
	return v, err
}

func (c *call) addCustom(ctx context.Context) (custom, error) {
	wanted, err := decode[struct {
		pointer
		CustomBitlink string `json:"custom_bitlink"`
	}](c)
	ref, refErr := split("custom_bitlink", wanted.CustomBitlink)
	if err := cmp.Or(err, refErr); err != nil {
		return custom{}, err
	}
	target, err := c.target(ctx, wanted.BitlinkID)
	if err != nil {
		return custom{}, err
	}
	draft := links.Draft{Domain: ownDomain(ref.Domain), Code: ref.Code, Settings: links.Settings{
		URL: target.URL, Title: target.Title, Tags: target.Tags, Campaign: target.Campaign,
		ExternalID: target.ExternalID,
	}}
	draft.ExpiresAt = target.ExpiresAt
	own, err := c.Links.Create(ctx, c.actor, draft, "")
	return c.showCustom(own, target), err
}

func (c *call) getCustom(ctx context.Context) (custom, error) {
	own, err := c.named(ctx)
	return c.showCustom(own, own), err
}

func (c *call) moveCustom(ctx context.Context) (custom, error) {
	wanted, decodeErr := decode[pointer](c)
	own, err := c.named(ctx)
	if err := cmp.Or(decodeErr, err); err != nil {
		return custom{}, err
	}
	target, err := c.target(ctx, wanted.BitlinkID)
	if err != nil {
		return custom{}, err
	}
	own, err = c.Links.Edit(ctx, c.actor, refOf(own), links.Edit{Settings: func(s *links.Settings) error {
		s.URL, s.ExpiresAt = target.URL, target.ExpiresAt
		return nil
	}})
	return c.showCustom(own, target), err
}
