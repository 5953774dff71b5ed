package shares

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/reports"
	"pipit/control/internal/results"
	"pipit/shared/ratelimit"
)

// Path comes before a share's token, on the dashboard.
const Path = "/shared/"

// Service is safe for concurrent use.
type Service struct {
	DB        *postgres.DB
	Domains   *domains.Registry
	Links     *links.Service
	Campaigns *campaigns.Service
	Reports   *reports.Service
	Results   *results.Service
	Limiter   *ratelimit.Limiter
	// URL is the dashboard's, with no slash at its end.
	URL string
}

// Subject is what a share reports on: a campaign, or a link.
type Subject struct {
	Campaign string `json:"campaign,omitempty" query:"campaign"`
	Code     string `json:"code,omitempty" query:"code" doc:"A link, in place of a campaign."`
	Domain   string `json:"domain,omitempty" query:"domain" doc:"That link's."`
}

// ShareDraft asks for a share.
type ShareDraft struct {
	Subject
	Name      string     `json:"name,omitempty" maxLength:"100" doc:"The report's heading. The campaign's name, or 'Link report', unless set."`
	HideMoney bool       `json:"hide_money,omitempty" doc:"Leave out revenue, cost and the return on it."`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
}

// SharedReport describes a share.
type SharedReport struct {
	ID        int64      `json:"id"`
	Name      string     `json:"name"`
	Campaign  string     `json:"campaign"`
	Code      string     `json:"code"`
	Domain    string     `json:"domain" db:"-"`
	HideMoney bool       `json:"hide_money"`
	CreatedBy string     `json:"created_by"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
	URL       string     `json:"url,omitempty" db:"-" doc:"Shown once, when the share is made."`
}

// row is a share as it is stored.
type row struct {
	SharedReport
	Workspace  int32
	CampaignAt *time.Time
	DomainID   uint32
}

const columns = `id, name, campaign, code, hide_money, created_by, created_at, expires_at,
	workspace_id, campaign_at, domain_id`

func hashOf(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

func (d *ShareDraft) check() error {
	switch end := d.ExpiresAt; {
	case (d.Campaign == "") == (d.Code == ""):
		return problem.Invalid("campaign", "is required, or else a link's code, and not both")
	case d.Domain != "" && d.Code == "":
		return problem.Invalid("domain", "needs a code")
	case end != nil && !end.After(time.Now()):
		return problem.Invalid("expires_at", "is in the past")
	case end != nil && end.Year() > 9000:
		return problem.Invalid("expires_at", "must be in the year 9000 at the latest")
	}
	return problem.CheckName("name", d.Name)
}

// find returns a row with only the subject's columns, which is empty if the subject is.
func (s *Service) find(ctx context.Context, actor access.Actor, subject Subject) (r row, err error) {
	if subject.Campaign != "" {
		c, err := s.Campaigns.Get(ctx, actor, subject.Campaign)
		if err != nil {
			return r, err
		}
		r.Campaign, r.CampaignAt = c.Name, &c.CreatedAt
	}
	if subject.Code != "" {
		l, err := s.Links.Living(ctx, actor, links.Ref{Domain: subject.Domain, Code: subject.Code})
		if err != nil {
			return r, err
		}
		r.DomainID, r.Code = l.Domain, l.Code
	}
	return r, nil
}

// describe adds the name of the link's domain.
func (s *Service) describe(ctx context.Context, r row) (SharedReport, error) {
	if r.Code == "" {
		return r.SharedReport, nil
	}
	d, err := s.Domains.ByID(ctx, r.DomainID)
	if err == nil {
		r.Domain = d.Name
	}
	return r.SharedReport, err
}

// Create makes a share. Only the hash of its token is kept.
func (s *Service) Create(ctx context.Context, actor access.Actor, draft ShareDraft) (SharedReport, error) {
	// A link's own name or title could be a recipient's.
	draft.Name = cmp.Or(strings.TrimSpace(draft.Name), draft.Campaign, "Link report")
	if err := cmp.Or(actor.Need(access.Editor), draft.check()); err != nil {
		return SharedReport{}, err
	}
	r, err := s.find(ctx, actor, draft.Subject)
	if err != nil {
		return SharedReport{}, err
	}
	token := strings.ToLower(rand.Text())
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		made, err := postgres.Row[row](ctx, tx, pgx.ErrNoRows, `
			INSERT INTO shared_reports (workspace_id, hash, name, campaign, campaign_at, domain_id, code, hide_money,
				created_by, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING `+columns,
			actor.Workspace, hashOf(token), draft.Name, r.Campaign, r.CampaignAt, r.DomainID, r.Code, draft.HideMoney,
			actor.Name, draft.ExpiresAt)
		if err != nil {
			return err
		}
		r = made
		return actor.Record(ctx, tx, "share.created", auditName(r.ID), cmp.Or(r.Campaign, r.Code))
	})
	if err != nil {
		return SharedReport{}, err
	}
	r.URL = s.URL + Path + token
	return s.describe(ctx, r)
}

func auditName(id int64) string { return fmt.Sprint("share:", id) }

// List returns the shares of a subject, or with none of the workspace, newest first.
func (s *Service) List(
	ctx context.Context, actor access.Actor, subject Subject, request page.Request,
) (list page.Of[SharedReport], err error) {
	if err := actor.Need(access.Editor); err != nil {
		return list, err
	}
	of, err := s.find(ctx, actor, subject)
	if err != nil {
		return list, err
	}
	rows, err := page.Query(ctx, s.DB, request, math.MaxInt64, func(r row) int64 { return r.ID }, `
		SELECT `+columns+` FROM shared_reports WHERE workspace_id = $3 AND id < $1
			AND ($4 = '' OR campaign = $4 AND campaign_at = $5) AND ($6 = '' OR code = $6 AND domain_id = $7)
		ORDER BY id DESC LIMIT $2`, actor.Workspace, of.Campaign, of.CampaignAt, of.Code, of.DomainID)
	list = page.Of[SharedReport]{Items: make([]SharedReport, len(rows.Items)), NextCursor: rows.NextCursor}
	for i := 0; i < len(rows.Items) && err == nil; i++ {
		list.Items[i], err = s.describe(ctx, rows.Items[i])
	}
	return list, err
}

// Revoke ends a share at once, on every instance.
func (s *Service) Revoke(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.Need(access.Editor); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		subject, err := postgres.Value[string](ctx, tx, `DELETE FROM shared_reports WHERE id = $1 AND workspace_id = $2
			RETURNING campaign || code`, id, actor.Workspace)
		if err != nil {
			return postgres.IfNone(err, problem.NotFound("there is no such shared report"))
		}
		return actor.Record(ctx, tx, "share.revoked", auditName(id), subject)
	})
}

// Erase ends the shared reports of the people's links.
func Erase(ctx context.Context, db *postgres.DB, people *erased.People) error {
	_, err := db.Exec(ctx, `DELETE FROM shared_reports WHERE `+erased.Among+` AND workspace_id = $3`,
		erased.Arguments(people.Links, people.Workspace)...)
	return err
}
