package conversions

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/links"
	"pipit/control/internal/money"
	"pipit/control/internal/postgres"
	"pipit/shared/clickid"
	"pipit/shared/linkkey"
)

// What a conversion can be attributed by. Each is the name of a draft's field.
const (
	byClick     = "click_id"
	byRecipient = "external_id"
	byCustomer  = "customer_id"
	bySale      = "refund_of"
)

// origin is what a conversion is credited to.
type origin struct {
	by            string
	link          linkkey.Key
	campaign      string // its label
	tags          []string
	rule, channel string
	click         clickid.Serial // or 0
	since         time.Time      // where the window begins
	recipient     *string        // an external ID, by which an erasure finds it whatever becomes of the link
}

// row is a conversion as it is stored.
type row struct {
	origin
	digest, fingerprint      digest
	workspace                int32
	id, refundOf, customerID *string
	kind, currency           string
	amount, refunded         int64
	at, recordedAt           time.Time
	firstOfClick             bool
	recipientReported        bool // by the shop, and not taken from the link
}

var columns = strings.Fields(`digest fingerprint workspace_id id refund_of customer_id type currency amount refunded
	at recorded_at first_of_click attributed_by code domain_id campaign tags rule channel click since
	recipient recipient_reported`)

// fields are in the order of columns.
func (r *row) fields() []any {
	return []any{
		&r.digest, &r.fingerprint, &r.workspace, &r.id, &r.refundOf, &r.customerID, &r.kind, &r.currency, &r.amount,
		&r.refunded, &r.at, &r.recordedAt, &r.firstOfClick, &r.by, &r.link.Code, &r.link.Domain,
		&r.campaign, &r.tags, &r.rule, &r.channel, (*int64)(&r.click), &r.since, &r.recipient, &r.recipientReported,
	}
}

var selectRows = `SELECT ` + strings.Join(columns, ", ") + ` FROM conversions `

// readRows reads whole rows. rest is all that follows the table's name.
func readRows(ctx context.Context, db postgres.Querier, rest string, args ...any) ([]*row, error) {
	rows, _ := db.Query(ctx, selectRows+rest, args...)
	return pgx.CollectRows(rows, func(from pgx.CollectableRow) (*row, error) {
		r := new(row)
		return r, from.Scan(r.fields()...)
	})
}

// Conversion is a lead, a sale or a refund, with the link that it is credited to.
type Conversion struct {
	ID           string     `json:"id"`
	Type         string     `json:"type" enum:"lead,sale,refund"`
	Amount       int64      `json:"amount" doc:"In minor units. Never negative; 0 for a lead."`
	Currency     string     `json:"currency,omitempty"`
	Refunded     int64      `json:"refunded,omitempty" doc:"Of a sale: the sum of its refunds so far."`
	RefundOf     string     `json:"refund_of,omitempty"`
	At           time.Time  `json:"at"`
	RecordedAt   time.Time  `json:"recorded_at"`
	CustomerID   string     `json:"customer_id,omitempty"`
	AttributedBy string     `json:"attributed_by" enum:"click_id,external_id,customer_id,refund_of"`
	ClickedAt    *time.Time `json:"clicked_at,omitempty" doc:"If it goes back to a click ID."`
	Domain       string     `json:"domain"`
	Code         string     `json:"code"`
	ExternalID   string     `json:"external_id,omitempty" doc:"The link's, as it is now."`
	Campaign     string     `json:"campaign,omitempty" doc:"The link's, when the conversion was recorded."`
	Tags         []string   `json:"tags,omitempty" doc:"Likewise."`
	Rule         string     `json:"rule" doc:"The ID of the click's rule or variant; unknown without a click ID."`
	Channel      string     `json:"channel" doc:"The click's; unknown without a click ID."`
}

// Earned returns what the conversion adds to revenue, which is nil for a lead.
func (c Conversion) Earned() *money.Amount {
	switch c.Type {
	case Sale:
		return &money.Amount{Currency: c.Currency, Amount: c.Amount}
	case Refund:
		return &money.Amount{Currency: c.Currency, Amount: -c.Amount}
	}
	return nil
}

// linkSet holds the links that a piece of work has read.
type linkSet map[linkkey.Key]*links.Link

// load adds the links that the set lacks, if they exist.
func (set linkSet) load(ctx context.Context, db postgres.Querier, keys []linkkey.Key) error {
	var missing []linkkey.Key
	for _, key := range keys {
		if _, asked := set[key]; !asked {
			missing, set[key] = append(missing, key), nil
		}
	}
	found, err := links.Load(ctx, db, missing)
	for key, l := range found {
		set[key] = l
	}
	return err
}

// describe gives each conversion the external ID that its link has now.
func (s *Service) describe(ctx context.Context, db postgres.Querier, known linkSet, rows []*row) ([]Conversion, error) {
	keys := make([]linkkey.Key, len(rows))
	for i, r := range rows {
		keys[i] = r.link
	}
	if err := known.load(ctx, db, keys); err != nil {
		return nil, err
	}
	described := make([]Conversion, len(rows))
	for i, r := range rows {
		domain, err := s.domains.ByID(ctx, r.link.Domain)
		if err != nil {
			return nil, err
		}
		c := Conversion{
			ID: analytics.OrEmpty(r.id), Type: r.kind, Amount: r.amount, Currency: r.currency, Refunded: r.refunded,
			RefundOf: analytics.OrEmpty(r.refundOf), At: r.at.UTC(), RecordedAt: r.recordedAt.UTC(),
			CustomerID: analytics.OrEmpty(r.customerID), AttributedBy: r.by, Domain: domain.Name, Code: r.link.Code,
			Campaign: analytics.CampaignName(r.campaign), Tags: r.tags, Rule: r.rule, Channel: r.channel,
		}
		if l := known[r.link]; l != nil {
			c.Code, c.ExternalID = l.Spelled(), l.ExternalID
		}
		if r.click != 0 {
			c.ClickedAt = new(r.click.Time())
		}
		described[i] = c
	}
	return described, nil
}
