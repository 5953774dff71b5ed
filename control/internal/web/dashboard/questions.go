package dashboard

import (
	"cmp"
	"context"
	"maps"
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

// question is a page that holds a form back until its button is pressed.
type question struct {
	Heading, Text, Button string
	Things                []thing
	Back                  string
	Harmless              bool
	// Fallbacks offers to end the fallbacks of the links that are deleted.
	Fallbacks bool
	// Keys offers to keep the keys that are listed.
	Keys bool

	Target string
	Fields url.Values
}

type thing struct{ Name, Note string }

// asker returns nil if the form, as it was filled in, destroys nothing.
type asker func(*visit) (*question, error)

// askers has every action that cannot be taken back, by its path.
func (d *Dashboard) askers() map[string]asker {
	return map[string]asker{
		"/links/delete":                   d.askDeleteLink,
		"/links/fallbacks/end":            d.askEndFallback,
		"/links/many":                     d.askDeleteMany,
		rewritesPath + "/undo":            d.askUndo,
		"/campaigns/order":                d.askOrder,
		"/campaigns/delete":               d.askRemoveCampaign,
		"/settings/domains/delete":        d.askRemoveDomain,
		"/settings/review":                d.askBlock,
		"/settings/keys/revoke":           d.askRevokeKey,
		"/settings/shares/revoke":         d.askRevokeShare,
		"/settings/members/remove":        d.askRemoveMember,
		"/settings/members/role":          d.askLowerRole,
		"/settings/members/factors/clear": d.askClearFactors,
		"/settings/workspaces/remove":     d.askRemoveWorkspace,
		"/settings/members/withdraw":      d.askWithdraw,
		"/settings/webhooks/delete":       d.askRemoveWebhook,
		"/settings/webhooks/rotate":       d.askRotate,
		erasuresPath:                      d.askErase,
		tagsPath + "/delete":              d.askDeleteTag,
	}
}

// confirmed asks before it acts on a page's form. A script has named what it means, and is not asked.
func confirmed(ask asker, act handler) handler {
	return func(v *visit) error {
		if ask == nil || !v.fromPage() || v.r.PostForm.Has("confirmed") {
			return act(v)
		}
		q, err := ask(v)
		if err != nil {
			return err
		}
		if q == nil {
			return act(v)
		}
		q.Target, q.Fields = v.r.URL.RequestURI(), maps.Clone(v.r.PostForm)
		q.Fields.Set("confirmed", "yes")
		return v.render("question", q.Heading, q)
	}
}

const codesStayTaken = "This cannot be undone, and a deleted link's code can never be used again."

func (d *Dashboard) askDeleteLink(v *visit) (*question, error) {
	_, l, err := d.shownLink(v)
	if err != nil {
		return nil, err
	}
	text := "It stops working. "
	if l.Fallback() != "" {
		text = "Its visitors go on to " + l.Fallback() + ", unless you end that fallback too. "
	}
	return &question{
		Heading: "Delete this link?", Text: text + codesStayTaken, Button: "Delete link",
		Things: []thing{{bare(l.ShortURL), l.URL}}, Back: l.At("/links/edit"), Fallbacks: l.Fallback() != "",
	}, nil
}

func (d *Dashboard) askDeleteMany(v *visit) (*question, error) {
	if v.text("action") != "delete" {
		return nil, nil
	}
	chosen, err := d.chosenLinks(v)
	count := counted(int64(len(chosen)), "link")
	q := &question{Heading: "Delete " + count + "?", Text: codesStayTaken, Button: "Delete " + count}
	q.Back = v.With("/links")
	for _, l := range chosen {
		note := l.URL
		if l.Fallback() != "" {
			note, q.Fallbacks = "Its visitors go on to its fallback, "+l.Fallback(), true
		}
		q.Things = append(q.Things, thing{bare(l.ShortURL), note})
	}
	return q, err
}

func (d *Dashboard) askOrder(v *visit) (*question, error) {
	text := map[string]string{
		"delete":  codesStayTaken + " A link with a fallback goes on sending its visitors there.",
		"disable": "They stop leading to their destinations until they are enabled again.",
	}[v.text("action")]
	if text == "" {
		return nil, nil
	}
	c, err := d.Campaigns.Get(v.ctx, v.Actor, v.Query("name"))
	if err != nil {
		return nil, err
	}
	verb := capital(v.text("action"))
	return &question{
		Heading: verb + " every link of this campaign?", Text: text, Button: verb + " all links",
		Things: []thing{{c.Name, counted(*c.Links, "link")}}, Back: campaignAddress(c.Name),
	}, nil
}

func (d *Dashboard) askRemoveCampaign(v *visit) (*question, error) {
	c, err := d.Campaigns.Get(v.ctx, v.Actor, v.Query("name"))
	return &question{
		Heading: "Remove this campaign?", Text: "It must have no links.", Button: "Remove campaign",
		Things: []thing{{Name: c.Name}}, Back: campaignAddress(c.Name),
	}, err
}

func (d *Dashboard) askRemoveDomain(v *visit) (*question, error) {
	domain, err := d.Domains.Get(v.ctx, v.Actor, v.Query("name"))
	return &question{
		Heading: "Remove this domain?", Button: "Remove domain",
		Text:   "It must have no links. Its settings, and the fallbacks of its deleted links, are lost.",
		Things: []thing{{Name: domain.Name}}, Back: v.With("/settings/domains/edit"),
	}, err
}

func (d *Dashboard) askRevokeKey(v *visit) (*question, error) {
	key, err := find(v, "key", d.Access.Keys, func(k access.Key) bool { return k.ID == v.id() })
	return &question{
		Heading: "Revoke this key?", Text: "Whatever uses it stops working.", Button: "Revoke key",
		Things: []thing{{key.Name, key.Prefix + "…"}}, Back: v.With("/settings/keys"),
	}, err
}

func (d *Dashboard) askWithdraw(v *visit) (*question, error) {
	i, err := find(v, "invitation", d.Members.Invitations, func(i members.Invitation) bool { return i.ID == v.id() })
	return &question{
		Heading: "Withdraw this invitation?", Text: "Its link stops working.", Button: "Withdraw invitation",
		Things: []thing{{cmp.Or(i.Email, "Anyone with the link"), capital(string(i.Role))}},
		Back:   v.With("/settings/members"),
	}, err
}

func (d *Dashboard) askRemoveWebhook(v *visit) (*question, error) {
	hook, err := d.Webhooks.Get(v.ctx, v.Actor, v.id())
	return &question{
		Heading: "Remove this webhook?", Text: "Its pending deliveries are lost.", Button: "Remove webhook",
		Things: []thing{{hook.URL, counted(hook.Pending, "pending message")}}, Back: v.With(webhookPath),
	}, err
}

// find reads a list until it meets the wanted row.
func find[Row any](
	v *visit, noun string, list func(context.Context, access.Actor, page.Request) (page.Of[Row], error),
	wanted func(Row) bool,
) (none Row, err error) {
	request := page.Request{Limit: 1000}
	for {
		rows, err := list(v.ctx, v.Actor, request)
		for _, row := range rows.Items {
			if wanted(row) {
				return row, nil
			}
		}
		if err != nil || rows.NextCursor == nil {
			return none, cmp.Or(err, problem.NotFound("there is no such %s", noun))
		}
		request.Cursor = *rows.NextCursor
	}
}
