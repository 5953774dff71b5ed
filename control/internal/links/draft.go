package links

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/behaviour"
)

// CampaignGrace is how long a campaign's links outlive it.
const CampaignGrace = 7 * 24 * time.Hour

// Draft asks for a link.
type Draft struct {
	Settings
	Code       string `json:"code,omitempty" doc:"1 to 100 letters, digits, emoji, '-', '_', '.', '+', '&' and inner '/'. Generated unless set."`
	Domain     string `json:"domain,omitempty" doc:"The default domain unless set."`
	Password   string `json:"password,omitempty" writeOnly:"true" maxLength:"200"`
	Reuse      *bool  `json:"reuse,omitempty" doc:"A URL with no other settings gives the link that it already has. True unless set, and false in bulk."`
	CodeStyle  string `json:"code_style,omitempty" enum:"short,random" doc:"random gives a long code that cannot be guessed."`
	CodePrefix string `json:"code_prefix,omitempty" maxLength:"40" doc:"Stands before the code: ACME gives ACME/code. One that ends in '-', '_' or '.' gets no slash."`
	CodeLength int    `json:"code_length,omitempty" minimum:"4" maximum:"10" doc:"The least length of a generated code. The domain's unless set."`
	Lifetime   string `json:"lifetime,omitempty" enum:"permanent,temporary,campaign" doc:"temporary: 24 hours. campaign: until 7 days after the campaign ends."`
	UTM        *UTM   `json:"utm,omitempty" doc:"Added to the URL's query."`
	Past
}

// Past is what a link brings from another service or installation.
type Past struct {
	CreatedAt    *time.Time `json:"created_at,omitempty" doc:"For imports."`
	UpdatedAt    *time.Time `json:"updated_at,omitempty" doc:"For imports."`
	Clicks       int64      `json:"clicks,omitempty" doc:"For imports: the clicks so far."`
	Bots         int64      `json:"bots,omitempty" doc:"For imports: the requests by bots so far."`
	Gone         int64      `json:"gone,omitempty" doc:"For imports: the visits so far that got 410."`
	Paused       bool       `json:"paused,omitempty" doc:"From an export: it was disabled with its whole campaign."`
	CreatedBy    string     `json:"created_by,omitempty" doc:"From an export. Kept only for an admin."`
	Spent        int64      `json:"spent,omitempty" doc:"From an export."`
	PasswordHash string     `json:"password_hash,omitempty" doc:"From an export."`
	Deleted      bool       `json:"deleted,omitempty" doc:"From an export: the code is taken and leads nowhere."`
	Blocked      string     `json:"blocked,omitempty" doc:"From an export."`
}

// UTM holds the usual campaign parameters.
type UTM struct {
	Source   string `json:"source,omitempty"`
	Medium   string `json:"medium,omitempty"`
	Campaign string `json:"campaign,omitempty"`
	Term     string `json:"term,omitempty"`
	Content  string `json:"content,omitempty"`
}

// DecodeDraft reads a caller's JSON.
func DecodeDraft(text []byte) (Draft, error) {
	draft, err := jsonbody.Decode[Draft](text)
	if err != nil {
		return draft, err
	}
	return draft, RefuseZeroLimit(text)
}

// RefuseZeroLimit keeps "nobody may pass" from being taken for "no limit".
func RefuseZeroLimit(text []byte) error {
	var given struct {
		MaxClicks *int64 `json:"max_clicks"`
	}
	read := bytes.Contains(text, []byte("max_clicks")) && json.Unmarshal(text, &given) == nil
	if read && given.MaxClicks != nil && *given.MaxClicks == 0 {
		return problem.Invalid("max_clicks", "must be 1 or more; null means no limit")
	}
	return nil
}

// Detached copies what a create normalises in place, so that the draft can be used again with the same fingerprint.
func (d Draft) Detached() Draft {
	if d.RateLimit != nil {
		d.RateLimit = new(*d.RateLimit)
	}
	d.Rules = slices.Clone(d.Rules)
	for i := range d.Rules {
		d.Rules[i].Split = slices.Clone(d.Rules[i].Split)
	}
	return d
}

func (u *UTM) addTo(destination string) (string, error) {
	head, fragment, hasFragment := strings.Cut(strings.TrimSpace(destination), "#")
	_, query, _ := strings.Cut(head, "?")
	for _, p := range [...][2]string{
		{"source", u.Source}, {"medium", u.Medium}, {"campaign", u.Campaign}, {"term", u.Term}, {"content", u.Content},
	} {
		if p[1] == "" {
			continue
		}
		if _, taken := behaviour.Parameter([]byte(query), "utm_"+p[0]); taken {
			return "", problem.Invalid("utm."+p[0], "the URL already has utm_%s", p[0])
		}
		if !strings.Contains(head, "?") {
			head += "?"
		} else if !strings.HasSuffix(head, "?") && !strings.HasSuffix(head, "&") {
			head += "&"
		}
		head += "utm_" + p[0] + "=" + url.QueryEscape(p[1])
	}
	if hasFragment {
		head += "#" + fragment
	}
	return head, nil
}

// drafter turns one request's drafts into links.
type drafter struct {
	*Service
	actor        access.Actor
	campaignEnds map[string]*time.Time
	tracking     map[string]bool // by campaign
	tried        bool            // its links will not be stored
}

// prepare checks a draft. The link has no code yet, unless the draft has one.
func (p *drafter) prepare(ctx context.Context, draft *Draft) (c *creation, err error) {
	c = &creation{actor: p.actor, random: draft.CodeStyle == "random", generated: draft.Code == ""}
	c.domain, err = p.domains.Find(ctx, p.actor, draft.Domain)
	if problem.Is(err, problem.KindNotFound) {
		return nil, problem.Invalid("domain", "%.100q is not one of this workspace's domains", draft.Domain)
	} else if err != nil {
		return nil, err
	}
	l := &Link{Workspace: p.actor.Workspace, Version: 1, Settings: draft.Settings, CreatedBy: p.actor.Name,
		CreatedAt: now(), clocked: draft.CreatedAt == nil}
	l.Domain, c.link = c.domain.ID, l
	l.FailedOver = nil // which only health checks set
	if err := cmp.Or(p.setCode(c, draft), p.setPast(l, draft), p.setLifetime(ctx, l, draft.Lifetime)); err != nil {
		return nil, err
	}
	if err := p.inherit(ctx, l, draft); err != nil {
		return nil, err
	}
	if draft.UTM != nil && l.URL != "" {
		l.URL, err = draft.UTM.addTo(l.URL)
		if err != nil {
			return nil, err
		}
	}
	if draft.Password != "" {
		l.PasswordHash, err = password.Hash(ctx, draft.Password)
		if err != nil {
			return nil, err
		}
	}
	if l.Deleted {
		l.Tombstone(true)
	}
	c.uses, err = l.check()
	if err == nil {
		err = l.identify(nil, nil)
	}
	return c, cmp.Or(err, p.actor.NeedLinksOf(l.Campaign),
		p.fleet.Allow(func() []string { return nil }, l.edgeSettings))
}

func (p *drafter) setCode(c *creation, draft *Draft) error {
	if err := p.setShape(c, draft); err != nil {
		return err
	}
	switch {
	case draft.CodeStyle != "" && draft.CodeStyle != "short" && !c.random:
		return problem.Invalid("code_style", "must be short or random")
	case c.generated && draft.Deleted:
		return problem.Invalid("deleted", "needs a code")
	case c.generated:
		return nil
	case c.random:
		return problem.Invalid("code_style", "cannot be random when a code is given")
	}
	spelling := c.prefix + norm.NFC.String(draft.Code)
	c.spell(spelling)
	if err := cmp.Or(checkCode(spelling), checkCode(c.link.Code)); err != nil {
		return err
	}
	if strings.HasSuffix(spelling, "+") && c.domain.Shared && !c.domain.ManagedBy(p.actor) {
		return problem.Invalid("code", "ends in '+', which would hide the preview of another link; "+
			"on a shared domain only the operator may do that")
	}
	// A code with a past is in print already, and refusing it would break it.
	inPrint := (draft.CreatedAt != nil || draft.Clicks != 0) && c.domain.ManagedBy(p.actor)
	if word, refused := p.words.Refuses(spelling); refused && !inPrint {
		return problem.Invalid("code", "has %q, which is on the list of reserved and offensive words", word)
	}
	return nil
}

func (p *drafter) setPast(l *Link, draft *Draft) error {
	past := draft.Past
	if past == (Past{}) {
		return nil
	}
	if err := cmp.Or(checkTime("created_at", &past.CreatedAt), checkTime("updated_at", &past.UpdatedAt),
		problem.CheckRange("clicks", past.Clicks, 0, maxCount), problem.CheckRange("spent", past.Spent, 0, maxCount),
		problem.CheckRange("bots", past.Bots, 0, maxCount), problem.CheckRange("gone", past.Gone, 0, maxCount),
		problem.CheckText("created_by", past.CreatedBy, 300),
		problem.CheckText("blocked", past.Blocked, 1000)); err != nil {
		return err
	}
	if past.CreatedAt != nil && past.CreatedAt.After(l.CreatedAt.Add(24*time.Hour)) {
		return problem.Invalid("created_at", "is in the future")
	}
	if past.PasswordHash != "" && (!password.IsHash(past.PasswordHash) || draft.Password != "") {
		return problem.Invalid("password_hash", "must come from a Pipit export, and cannot stand beside password")
	}
	if p.actor.Has(access.Admin) {
		l.CreatedBy = cmp.Or(past.CreatedBy, l.CreatedBy)
	}
	l.CreatedAt, l.UpdatedAt = *cmp.Or(past.CreatedAt, &l.CreatedAt), past.UpdatedAt
	l.Imported = analytics.Imported{Clicks: past.Clicks, Bots: past.Bots, Gone: past.Gone}
	l.Spent, l.Paused = past.Spent, past.Paused && l.Disabled
	l.PasswordHash, l.Deleted, l.Blocked = past.PasswordHash, past.Deleted, past.Blocked
	return nil
}

func (p *drafter) setLifetime(ctx context.Context, l *Link, lifetime string) error {
	switch {
	case lifetime == "":
		return nil
	case lifetime != "permanent" && lifetime != "temporary" && lifetime != "campaign":
		return problem.Invalid("lifetime", "must be permanent, temporary or campaign")
	case l.ExpiresAt != nil:
		return problem.Invalid("lifetime", "cannot be set together with expires_at")
	case lifetime == "temporary":
		l.ExpiresAt = new(now().Add(24 * time.Hour))
		if !l.Started(now()) {
			l.ExpiresAt = new(l.StartsAt.Add(24 * time.Hour))
		}
	case lifetime == "campaign":
		end, err := p.campaignEnd(ctx, strings.TrimSpace(l.Campaign))
		if err != nil || end == nil {
			return cmp.Or(err, problem.Invalid("lifetime", "campaign needs a campaign that has an ends_at"))
		}
		l.ExpiresAt = new(end.Add(CampaignGrace))
	}
	return nil
}

func (p *drafter) campaignEnd(ctx context.Context, name string) (*time.Time, error) {
	end, known := p.campaignEnds[name]
	if err := problem.CheckText("campaign", name, 100); known || err != nil {
		return end, err
	}
	err := p.db.QueryRow(ctx, `SELECT ends_at FROM campaigns WHERE workspace_id = $1 AND name = $2`,
		p.actor.Workspace, name).Scan(&end)
	if postgres.IfNone(err, nil) != nil {
		return nil, err
	}
	p.campaignEnds[name] = end
	return end, nil
}

// inherit makes a new link track conversions if its campaign does. One that comes from an export stays as it was.
func (p *drafter) inherit(ctx context.Context, l *Link, draft *Draft) error {
	name := strings.TrimSpace(l.Campaign)
	if l.TrackConversions || draft.CreatedAt != nil || problem.CheckName("campaign", name) != nil {
		return nil
	}
	tracks, known := p.tracking[name]
	if !known {
		err := p.db.QueryRow(ctx, `SELECT EXISTS (
			SELECT FROM campaigns WHERE workspace_id = $1 AND name = $2 AND track_conversions)`,
			p.actor.Workspace, name).Scan(&tracks)
		if err != nil {
			return err
		}
		p.tracking[name] = tracks
	}
	l.TrackConversions = tracks
	return nil
}
