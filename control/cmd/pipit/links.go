package main

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/destination"
	"pipit/control/internal/links"
)

type linksCommand struct {
	remote
	List    listLinks    `cmd:"" default:"withargs" help:"List and search links, newest first (the default)." example:"links --tag spring --status active\nlinks -q 'summer sale' --all --json"`
	Get     getLink      `cmd:"" help:"Show a link." example:"links get https://go.example.com/sale"`
	Edit    editLink     `cmd:"" help:"Change a link's settings." example:"links edit sale --url https://example.com/new --unset expires-at"`
	Disable disableLink  `cmd:"" help:"Make a link answer 410." example:"links disable sale"`
	Enable  enableLink   `cmd:"" help:"Make a disabled link work again." example:"links enable sale"`
	Delete  deleteLink   `cmd:"" help:"Delete a link for good. Its code stays taken." example:"links delete sale --domain go.example.com"`
	History linkHistory  `cmd:"" help:"List a link's versions." example:"links history sale"`
	Broken  listBroken   `cmd:"" help:"List the destinations that health checks find broken, busiest first." example:"links broken"`
	Rewrite rewriteLinks `cmd:"" help:"Replace the beginning of destinations, rules and fallbacks." example:"links rewrite --from https://old.example/ --to https://new.example/ --dry-run"`
	Restore restoreLink  `cmd:"" help:"Go back to an earlier version." example:"links restore sale 2"`
	Explain explainLink  `cmd:"" help:"Say what a given visitor would get." example:"links explain app --country DE --language de"`
	App     appLink      `cmd:"" help:"Open the app, else the store, else the web page; and check the association files." example:"links app get --ios-app shop://home --ios-store https://apps.example.com/shop\nlinks app get"`
	QR      drawQR       `cmd:"" name:"qr" help:"Draw a link's QR code." example:"links qr sale -o sale.png --size 1024"`
}

// linkRef names a link on the command line.
type linkRef struct {
	Link   string `arg:"" help:"A code, or a whole short URL."`
	Domain string `help:"The code's domain. The default domain unless set."`
}

// splitLink takes a short URL apart. No code has a colon, so anything else is a code on the given domain.
func splitLink(link, given string) (domain, code string) {
	if u, err := url.Parse(link); err == nil && u.Scheme != "" && u.Host != "" {
		return u.Hostname(), strings.Trim(u.Path, "/")
	}
	return given, link
}

func (r linkRef) at(rest ...string) request {
	domain, code := splitLink(r.Link, r.Domain)
	return at(append([]string{"links", code}, rest...)...).with("domain", domain)
}

type listLinks struct {
	Search     string `short:"q" placeholder:"WORDS" help:"Words in the code, title, tags or destination; or a short URL or an external ID."`
	Tag        string `help:"Only links with this tag."`
	Campaign   string `help:"Only this campaign's."`
	Domain     string `help:"Only this domain's."`
	Status     string `enum:"active,scheduled,expired,used_up,disabled,blocked,archived," default:"" placeholder:"STATUS" help:"active, scheduled, expired, used_up, disabled, blocked or archived."`
	Health     string `enum:"broken," default:"" placeholder:"broken" help:"Only those that health checks find broken."`
	CreatedBy  string `help:"Only those made by this actor, such as key:12."`
	ExternalID string `name:"external-id" help:"Only those with this external ID."`
	paging
}

func (c *listLinks) Run(ctx context.Context, s *session) error {
	r := at("links").with("q", c.Search, "tag", c.Tag, "campaign", c.Campaign, "domain", c.Domain,
		"status", c.Status, "created_by", c.CreatedBy, "external_id", c.ExternalID, "health", c.Health)
	return list(ctx, s, r, c.paging, "SHORT URL,STATUS,CLICKS,BOTS,TITLE,DESTINATION", func(l links.View) []string {
		return []string{destination.Readable(l.ShortURL), statusWithHealth(l), countIfKnown(l.Clicks),
			countIfKnown(l.Bots), display.Cut(l.Title, 30), display.Cut(destination.Readable(l.URL), 60)}
	})
}

func countIfKnown(n *int64) string {
	if n == nil {
		return "unknown"
	}
	return display.Count(*n)
}

type getLink struct{ linkRef }

func (c *getLink) Run(ctx context.Context, s *session) error {
	return show(ctx, s, c.at(), noBody, describeLink)
}

// bothSpellings gives a URL readably, and also as it is sent if that differs.
func bothSpellings(link string) string {
	if readable := destination.Readable(link); readable != link {
		return readable + " (" + link + ")"
	}
	return link
}

func describeLink(l links.View) [][]string {
	var limit, rateLimit, gone string
	if l.Gone > 0 {
		gone = display.Count(l.Gone)
	}
	if l.MaxClicks != nil {
		limit = display.Count(l.Spent) + " of " + display.Count(*l.MaxClicks) + " spent"
	}
	if l.RateLimit != nil {
		rateLimit = fmt.Sprintf("%d/%ds", l.RateLimit.Requests, l.RateLimit.Seconds)
	}
	rows := fields("Short URL", bothSpellings(l.ShortURL), "Destination", bothSpellings(l.URL),
		"Status", l.Status, "Blocked", l.Blocked, "Title", l.Title,
		"Tags", strings.Join(l.Tags, ", "), "Campaign", l.Campaign, "External ID", l.ExternalID,
		"Clicks", countIfKnown(l.Clicks)+" by people, "+countIfKnown(l.Bots)+" by bots", "Visits that got 410", gone,
		"Starts", display.Time(l.StartsAt), "Expires", display.Time(l.ExpiresAt), "Click limit", limit,
		"Fallback", bothSpellings(l.FallbackURL), "Password", display.Yes(l.Protected),
		"Confirm page", display.Yes(l.ConfirmPage), "Confirms suspects", display.Yes(l.ConfirmSuspects),
		"Redirect", strconv.Itoa(l.RedirectStatus),
		"Forwards query", display.Yes(l.ForwardQuery), "Forwards path", display.Yes(l.ForwardPath),
		"Rate limit", rateLimit, "Tracks conversions", display.Yes(l.TrackConversions))
	if card := l.Preview; card != nil {
		rows = append(rows, fields("Preview title", card.Title, "Preview description", card.Description,
			"Preview image", card.Image)...)
	}
	rows = append(rows, describeHealth(l.Health)...)
	rows = append(rows, fields("Failover", display.Yes(l.Failover), "Failed over", strings.Join(l.FailedOver, ", "))...)
	for i, rule := range l.Rules {
		text, _ := display.JSON(rule) // it came as JSON
		rows = append(rows, []string{"Rule " + strconv.Itoa(i+1), text})
	}
	return append(rows, fields("Archived", display.Yes(l.Archived),
		"Created", display.Time(&l.CreatedAt)+" by "+l.CreatedBy,
		"Version", fmt.Sprintf("%d, of %s", l.Version, display.Time(&l.UpdatedAt)))...)
}
