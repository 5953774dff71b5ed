package dashboard

import (
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/plumbing/page"
)

const webhookPath = "/settings/webhooks/edit"

func (d *Dashboard) webhookRoutes() {
	all := func(v *visit) error { return d.webhooksPage(v, "") }
	d.page("GET /settings/webhooks", access.Admin, all)
	d.action("/settings/webhooks", access.Admin, func(v *visit) error {
		return v.showSecret(d.Webhooks.Create(v.ctx, v.Actor, v.reader().webhookSettings()))
	}, all)

	d.page("GET "+webhookPath, access.Admin, d.webhookPage)
	d.action(webhookPath, access.Admin, func(v *visit) error {
		_, err := d.Webhooks.Update(v.ctx, v.Actor, v.id(), func(s *webhooks.Settings) error {
			r := v.merged(webhookForm(s))
			*s = r.webhookSettings()
			return r.err
		})
		return v.finish(err, v.With(webhookPath), "Saved.")
	}, d.webhookPage)
	d.action("/settings/webhooks/delete", access.Admin, func(v *visit) error {
		return v.finish(d.Webhooks.Delete(v.ctx, v.Actor, v.id()), "/settings/webhooks", "The webhook is removed.")
	}, d.webhookPage)
	d.action("/settings/webhooks/rotate", access.Admin, func(v *visit) error {
		rotation := webhooks.Rotation{OverlapHours: new(v.number("overlap_hours"))}
		return v.showSecret(d.Webhooks.Rotate(v.ctx, v.Actor, v.id(), rotation))
	}, d.webhookPage)
	d.action("/settings/webhooks/replay", access.Admin, func(v *visit) error {
		_, err := d.Webhooks.Replay(v.ctx, v.Actor, v.id(), v.number("delivery"))
		return v.finish(err, v.With(webhookPath), "The delivery is queued again.")
	}, d.webhookPage)
	d.action("/settings/webhooks/replay-failed", access.Admin, func(v *visit) error {
		replayed, err := d.Webhooks.ReplayFailed(v.ctx, v.Actor, v.id())
		return v.finish(err, v.With(webhookPath), "Queued "+counted(replayed.Count, "message")+" again.")
	}, d.webhookPage)
}

// showSecret has the secret in the answer itself, so it is never in an address or a cookie.
func (v *visit) showSecret(hook webhooks.Webhook, err error) error {
	if err != nil {
		return err
	}
	v.Form = url.Values{}
	return v.d.webhooksPage(v, hook.Secret)
}

func (d *Dashboard) askRotate(v *visit) (*question, error) {
	hook, err := d.Webhooks.Get(v.ctx, v.Actor, v.id())
	text := "The present secret stops at once."
	if hours := v.number("overlap_hours"); hours > 0 {
		text = "For " + counted(hours, "hour") + ", messages are signed with the present secret too."
	}
	return &question{
		Heading: "Make a new secret?", Text: text, Button: "Make a new secret", Harmless: true,
		Things: []thing{{Name: hook.URL}}, Back: v.With(webhookPath),
	}, err
}

func webhookForm(s *webhooks.Settings) url.Values {
	return url.Values{"url": {s.URL}, "events": s.Events, "paused": {checkText(s.Paused)}}
}

func (r *reader) webhookSettings() webhooks.Settings {
	return webhooks.Settings{URL: r.text("url"), Events: r.form["events"], Paused: r.on("paused")}
}

type webhooksPage struct {
	Items  []webhooks.Webhook
	Secret string
}

func (d *Dashboard) webhooksPage(v *visit, secret string) error {
	all, err := d.Webhooks.List(v.ctx, v.Actor)
	return v.show(err, "webhooks", "Webhooks", webhooksPage{all, secret})
}

type webhookPage struct {
	webhooks.Webhook
	Deliveries page.Of[webhooks.Delivery]
}

func (d *Dashboard) webhookPage(v *visit) (err error) {
	var p webhookPage
	p.Webhook, err = d.Webhooks.Get(v.ctx, v.Actor, v.id())
	if err == nil {
		p.Deliveries, err = d.Webhooks.Deliveries(v.ctx, v.Actor, p.ID, v.Query("state"), v.paging())
	}
	v.offerEdit("url", webhookForm(&p.Settings))
	return v.show(err, "webhook", "Webhook", p)
}
