package analytics

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// MaxPage is the most single clicks in one page.
const MaxPage = 10_000

// Click is a single click.
type Click struct {
	Time       time.Time   `json:"time"`
	Key        linkkey.Key `json:"-"`
	ExternalID string      `json:"external_id" doc:"The link's external_id when the click was counted."`
	Bot        bool        `json:"bot"`
	Country    string      `json:"country"`
	Region     string      `json:"region"`
	City       string      `json:"city"`
	Device     string      `json:"device"`
	OS         string      `json:"os"`
	Browser    string      `json:"browser"`
	Language   string      `json:"language"`
	Referrer   string      `json:"referrer" doc:"The referring host, or 'direct'."`
	Channel    string      `json:"channel" doc:"'qr', the visit's utm_source, or 'direct'."`
	Rule       string      `json:"rule" doc:"The rule or variant that served it, or 'default'."`
	Suspected  string      `json:"suspected,omitempty" doc:"Why the visit may be a scanner's: headers, hosting or burst."`
}

// Values lists the click's dimensions in the order of Dimensions.
func (c *Click) Values() [NumDimensions]string {
	return [...]string{
		c.Country, c.Region, c.City, c.Device, c.OS, c.Browser, c.Language, c.Referrer, c.Channel, c.Rule,
	}
}

// Expand spells a stored click out.
func (d *Dictionary) Expand(c *Record, key linkkey.Key, externalID string, zone *time.Location) Click {
	text := func(dim int) string { return d.Texts[c.Values[dim]] }
	return Click{
		Time: time.UnixMilli(c.At).In(zone), Key: key, ExternalID: externalID, Bot: c.Bot,
		Country: text(dimCountry), Region: text(dimRegion), City: text(dimCity),
		Device: text(dimDevice), OS: text(dimOS), Browser: text(dimBrowser), Language: text(dimLanguage),
		Referrer: text(dimReferrer), Channel: text(DimChannel), Rule: text(DimRule),
		Suspected: c.Suspicion.Reason(),
	}
}

// Clicks returns a page of the single clicks that are still kept, bots' too, and
// the cursor of the next page, or "". Pages run from old to new. Each is sorted,
// but two may overlap in time, within one quarter-hour.
func (s *Service) Clicks(ctx context.Context, query Query, cursor string, limit int) ([]Click, string, error) {
	q, err := query.check()
	if err != nil {
		return nil, "", err
	}
	if limit < 1 || limit > MaxPage {
		return nil, "", problem.Invalid("limit", "must be from 1 to %d", MaxPage)
	}
	if !isText(q.ExternalID) {
		return nil, "", problem.Invalid("external_id", "is not valid text")
	}
	p := Pager{Question: q, Limit: limit, Page: []Click{}}
	p.Cursor, err = parseCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	if err := s.store.Page(ctx, &p); err != nil {
		return nil, "", err
	}
	slices.SortStableFunc(p.Page, func(a, b Click) int { return a.Time.Compare(b.Time) })
	if !p.More {
		return p.Page, "", nil
	}
	return p.Page, p.Cursor.String(), nil
}

// Pager is a page of single clicks that a store is filling.
type Pager struct {
	*Question
	Limit  int
	Cursor Cursor // of the next click to look at
	Page   []Click
	More   bool
}

const cursorFormat = 1

// Cursor names a click by the moment and ID of its store's row, and its index there.
type Cursor struct{ At, ID, Index int64 }

func (p Cursor) String() string {
	data := []byte{cursorFormat}
	for _, n := range [...]int64{p.At, p.ID, p.Index} {
		data = binary.AppendUvarint(data, uint64(n))
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(cursor string) (Cursor, error) {
	if cursor == "" {
		return Cursor{}, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	r := wire.NewReader(data)
	r.Format(cursorFormat)
	p := Cursor{int64(r.Uvarint()), int64(r.Uvarint()), int64(r.Uvarint())}
	if err != nil || r.Err() != nil || r.Len() > 0 || min(p.At, p.ID, p.Index) < 0 || p.At > period.EndOfTime {
		return Cursor{}, problem.Invalid("cursor", "is not the next_cursor of a page of clicks")
	}
	return p, nil
}
