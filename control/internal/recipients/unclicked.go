package recipients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// The limits of a spreadsheet. Each row takes up to 50 bytes of memory, and each clicked link 8.
const (
	MaxFileBytes = 200 << 20
	maxFileRows  = 5_000_000
)

// Sheet says how to read a spreadsheet of recipients.
type Sheet struct {
	IDColumn    string `query:"id_column" doc:"The column with the external IDs or short URLs, by name or number. Unless set: external_id, or else short_url."`
	SkipUnknown bool   `query:"skip_unknown" doc:"Leave out the rows that have no link in the campaign. Else one of them refuses the file."`
	Encoding    string `query:"encoding" doc:"Such as windows-1252. Worked out unless set."`
	Delimiter   string `query:"delimiter" doc:"One character, or the word tab. Worked out unless set."`
	Sheet       string `query:"sheet" doc:"Of a workbook that has several tables."`
	Counting
}

// standing is what the campaign says of an ID in a file. Of its several links, the highest counts.
type standing uint8

const (
	unknown standing = iota
	unclicked
	clicked
)

// Unclicked is a spreadsheet whose rows have been looked up. Close it.
type Unclicked struct {
	Workbook bool

	asked     Sheet
	file      *disk.Input
	standings map[uint64]standing // by idOf
}

// idOf ignores what a spreadsheet adds to a phone number, or takes from it.
func idOf(text string) uint64 {
	return xxhash.Sum64String(strings.TrimLeft(strings.TrimSpace(text), "'+"))
}

// Unclicked reads a user's spreadsheet, and finds the rows whose recipients have not clicked.
func (s *Service) Unclicked(
	ctx context.Context, actor access.Actor, name string, asked Sheet, content io.Reader,
) (*Unclicked, error) {
	r, err := s.open(ctx, actor, name, asked.Counting)
	if err != nil {
		return nil, err
	}
	u := &Unclicked{asked: asked, standings: map[uint64]standing{}}
	u.file, err = disk.Spool("", func(out io.Writer) error { return receive(out, content) })
	if err != nil {
		return nil, err
	}
	if err := u.lookUp(ctx, r); err != nil {
		u.Close()
		return nil, err
	}
	return u, nil
}

func receive(out io.Writer, content io.Reader) error {
	size, err := io.Copy(out, io.LimitReader(content, MaxFileBytes+1))
	switch {
	case err != nil:
		return problem.Invalid("file", "did not arrive whole: %v", err)
	case size > MaxFileBytes:
		return problem.Invalid("file", "is larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	return nil
}

// Close releases the file.
func (u *Unclicked) Close() { u.file.Close() }

func (u *Unclicked) lookUp(ctx context.Context, r *reader) (err error) {
	rows := 0
	err = u.eachRow(ctx, nil, func(_ table.Row, id string, _ bool) error {
		u.standings[idOf(id)] = unknown
		rows++
		if rows > maxFileRows {
			return fmt.Errorf("the file has more than the limit of %d rows", maxFileRows)
		}
		return nil
	})
	if err != nil {
		return cmp.Or(ctx.Err(), explain(err))
	}
	if err := u.noteLinks(ctx, r); err != nil {
		return err
	}
	u.Workbook, err = table.IsWorkbook(u.file)
	return cmp.Or(err, u.checkKnown(ctx))
}

// noteLinks goes through the campaign. A short URL stands for its recipient, whose click may be on another link.
func (u *Unclicked) noteLinks(ctx context.Context, r *reader) error {
	type owned struct{ shortURL, id uint64 }
	var waiting []owned
	var clickers []uint64
	for !r.ended {
		batch, err := r.next(ctx, batchLinks)
		if err != nil {
			return err
		}
		for i := range batch {
			link := &batch[i]
			u.note(link.ExternalID, link.Clicks)
			u.note(link.ShortURL, link.Clicks)
			switch {
			case link.ExternalID == "":
			case link.Clicks > 0:
				clickers = append(clickers, idOf(link.ExternalID))
			case u.standings[idOf(link.ShortURL)] == unclicked:
				waiting = append(waiting, owned{idOf(link.ShortURL), idOf(link.ExternalID)})
			}
		}
	}
	slices.Sort(clickers)
	for _, link := range waiting {
		if _, found := slices.BinarySearch(clickers, link.id); found {
			u.standings[link.shortURL] = clicked
		}
	}
	return nil
}

func (u *Unclicked) note(id string, clicks int64) {
	was, wanted := u.standings[idOf(id)]
	switch {
	case !wanted || id == "":
	case clicks > 0:
		u.standings[idOf(id)] = clicked
	default:
		u.standings[idOf(id)] = max(was, unclicked)
	}
}

// checkKnown refuses rows of strangers, which are often the sign of a wrong column or campaign.
func (u *Unclicked) checkKnown(ctx context.Context) error {
	var known, strangers int
	var example string
	err := u.eachRow(ctx, nil, func(row table.Row, id string, atTop bool) error {
		switch {
		case u.standings[idOf(id)] != unknown:
			known++
		case !atTop:
			strangers++
			example = cmp.Or(example, fmt.Sprintf("%.60q on line %d", id, row.Line))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case known == 0 && strangers == 0:
		return problem.Invalid("file", "has no rows")
	case known == 0:
		return problem.Invalid("id_column",
			"has no external ID or short URL of this campaign; the first value is %s", example)
	case strangers > 0 && !u.asked.SkipUnknown:
		return problem.Invalid("skip_unknown",
			"is needed to leave out the rows that have no link in this campaign: %d of %d, first %s",
			strangers, known+strangers, example)
	}
	return nil
}

// Write writes the file again, with its header and just the rows that did not click.
func (u *Unclicked) Write(ctx context.Context, w io.Writer) error {
	var out table.Writer
	start := func(t *table.Table) (err error) {
		out, err = t.NewLike(w)
		return err
	}
	err := u.eachRow(ctx, start, func(row table.Row, id string, atTop bool) error {
		if is := u.standings[idOf(id)]; is == unclicked || is == unknown && atTop {
			return out.Write(row.Cells)
		}
		return nil
	})
	if out == nil {
		return err
	}
	return errors.Join(err, out.Close())
}

// eachRow visits the rows that are not blank, each with its ID. Those at the top are the header and what is above
// it, unless their IDs are known: a list may start with its data. opened may be nil.
func (u *Unclicked) eachRow(
	ctx context.Context, opened func(*table.Table) error, visit func(row table.Row, id string, atTop bool) error,
) error {
	options := table.Options{Encoding: u.asked.Encoding, Delimiter: u.asked.Delimiter, Sheet: u.asked.Sheet}
	t, err := table.Open(table.Until(ctx, u.file), options, u.score)
	if err != nil {
		return err
	}
	defer t.Close()
	column, err := u.idColumn(t)
	if err == nil && opened != nil {
		err = opened(t)
	}
	top := append(slices.Clone(t.Above), t.Header)
	for i := 0; err == nil; i++ {
		var row table.Row
		if i < len(top) {
			row = top[i]
		} else {
			row, err = t.Next()
		}
		if row.Fault != nil {
			err = option.Errorf("line %d: %w", row.Line, row.Fault)
		} else if !row.Blank() {
			err = visit(row, row.Cell(column), i < len(top))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var usualColumns = []string{"external_id", "short_url"}

func (u *Unclicked) score(keys []string) (points int) {
	for _, name := range append([]string{u.asked.IDColumn}, usualColumns...) {
		if key := table.Key(name); key != "" && slices.Contains(keys, key) {
			points++
		}
	}
	return points
}

func (u *Unclicked) idColumn(t *table.Table) (int, error) {
	name := u.asked.IDColumn
	for _, usual := range usualColumns {
		if name == "" && slices.Contains(table.Keys(t.Header.Cells), table.Key(usual)) {
			name = usual
		}
	}
	if name == "" {
		return 0, option.IDColumn.Invalid("is required, since no column is named external_id or short_url; %s",
			t.Describe())
	}
	column, err := t.Column(name)
	if err != nil {
		return 0, option.IDColumn.Invalid("%w", err)
	}
	return column, nil
}

// explain makes a problem of what is wrong with a file.
func explain(err error) error {
	mends, text := option.ForForm(err)
	return problem.Invalid(cmp.Or(strings.ReplaceAll(string(mends), "-", "_"), "file"), "%s", text)
}
