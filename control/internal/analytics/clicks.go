package analytics

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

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
}

// Values lists the click's dimensions in the order of Dimensions.
func (c *Click) Values() [dimensions]string {
	return [...]string{c.Country, c.Region, c.City, c.Device, c.OS, c.Browser, c.Language, c.Referrer, c.Channel, c.Rule}
}

// single spells a stored click out.
func (d *dictionary) single(c *click, key linkkey.Key, externalID string, zone *time.Location) Click {
	text := func(dim int) string { return d.texts[c.values[dim]] }
	return Click{
		Time: time.UnixMilli(c.at).In(zone), Key: key, ExternalID: externalID, Bot: c.bot,
		Country: text(dimCountry), Region: text(dimRegion), City: text(dimCity),
		Device: text(dimDevice), OS: text(dimOS), Browser: text(dimBrowser), Language: text(dimLanguage),
		Referrer: text(dimReferrer), Channel: text(dimChannel), Rule: text(dimRule),
	}
}

// Clicks returns a page of the single clicks that are still kept, bots' too, and
// the cursor of the next page, or "". Pages run from old to new. Each is sorted,
// but two may overlap in time, within one quarter-hour.
func (s *Store) Clicks(ctx context.Context, query Query, cursor string, limit int) (page []Click, next string, err error) {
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
	p := pager{question: q, limit: limit, page: []Click{}}
	if p.place, err = parseCursor(cursor); err != nil {
		return nil, "", err
	}
	if err := s.backend.page(ctx, &p); err != nil {
		return nil, "", err
	}
	slices.SortStableFunc(p.page, func(a, b Click) int { return a.Time.Compare(b.Time) })
	if p.more {
		next = p.place.String()
	}
	return p.page, next, nil
}

func (s inPostgres) page(ctx context.Context, p *pager) error {
	return s.answer(ctx, p.question, func(tx pgx.Tx) error { return p.fill(ctx, tx) })
}

type pager struct {
	*question
	limit int
	place place // of the next click to look at
	page  []Click
	more  bool
}

// fill reads packs in order. One holds a click or hundreds, so it asks for as
// many as the last ones suggest that it needs.
func (p *pager) fill(ctx context.Context, tx pgx.Tx) error {
	args := p.args(period{max(roundDown(p.asked.from, quarterMillis), p.horizon, p.place.firstAt), p.asked.to})
	where := p.where()
	if p.ExternalID != "" {
		where, args["external_id"] = where+`AND external_id = @external_id`, p.ExternalID
	}
	for want, read := 32, 0; ; {
		args["first_at"], args["id"], args["packs"] = p.place.firstAt, p.place.id, want
		before := read
		err := eachPack(ctx, tx, `SELECT `+packColumns+` FROM click_packs p WHERE`+where+`
			AND first_at >= @from AND first_at < @to AND (first_at, id) >= (@first_at, @id)
			ORDER BY first_at, id LIMIT @packs`, args, func(row *packRow) {
			read++
			p.take(row)
		})
		if err != nil || p.more || read-before < want {
			return err
		}
		args["from"] = p.place.firstAt
		want = min(32+(p.limit-len(p.page))*read/(len(p.page)+1), 8*read, MaxPage)
	}
}

func (p *pager) take(row *packRow) {
	if p.more {
		return
	}
	if row.id != p.place.id {
		p.place = place{firstAt: row.firstAt, id: row.id}
	}
	for ; p.place.index < int64(len(row.clicks)); p.place.index++ {
		c := &row.clicks[p.place.index]
		if !p.asked.holds(c.at) || !p.matches(&row.dictionary, c) {
			continue
		}
		if p.more = len(p.page) == p.limit; p.more {
			return
		}
		p.page = append(p.page, row.single(c, row.key, row.externalID, p.zone))
	}
}

const cursorFormat = 1

// place names a click by its pack and its index there.
type place struct{ firstAt, id, index int64 }

func (p place) String() string {
	data := []byte{cursorFormat}
	for _, n := range [...]int64{p.firstAt, p.id, p.index} {
		data = binary.AppendUvarint(data, uint64(n))
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(cursor string) (place, error) {
	if cursor == "" {
		return place{}, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	r := wire.NewReader(data)
	r.Format(cursorFormat)
	p := place{int64(r.Uvarint()), int64(r.Uvarint()), int64(r.Uvarint())}
	if err != nil || r.Err() != nil || r.Len() > 0 || min(p.firstAt, p.id, p.index) < 0 || p.firstAt > endOfTime {
		return place{}, problem.Invalid("cursor", "is not the next_cursor of a page of clicks")
	}
	return p, nil
}
