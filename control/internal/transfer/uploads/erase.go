package uploads

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
)

// Naming returns the workspace's uploads that are of the campaign, that name one of the people, or that cannot be
// read and so may.
func (s *Store) Naming(ctx context.Context, people *erased.Finder, campaign string) (ids []string, err error) {
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM uploads WHERE workspace_id = $1`, people.Workspace)
	all, err := pgx.CollectRows(rows, scan)
	if err != nil {
		return nil, err
	}
	for _, u := range all {
		named := campaign != "" && u.Campaign == campaign
		if campaign == "" {
			file, err := s.Open(ctx, u)
			if errors.Is(err, errNotKept) {
				continue
			} else if err != nil {
				return nil, err
			}
			named = people.Names(u.Name) || mayName(table.Until(ctx, file), u, people)
			file.Close()
		}
		if named {
			ids = append(ids, u.ID)
		}
	}
	return ids, ctx.Err()
}

func mayName(file table.File, u *Upload, people *erased.Finder) bool {
	form := u.Request.Form
	options := table.Options{Encoding: form.Get("encoding"), Delimiter: form.Get("delimiter")}
	t, err := table.Open(file, options, layout.ScoreHeader)
	if err != nil {
		return true
	}
	defer t.Close()
	if t.OtherSheets { // they would go unread
		return true
	}
	names := func(row table.Row) bool { return row.Fault != nil || slices.ContainsFunc(row.Cells, people.Names) }
	if names(t.Header) || slices.ContainsFunc(t.Above, names) {
		return true
	}
	for {
		row, err := t.Next()
		if err != nil || names(row) {
			return !errors.Is(err, io.EOF)
		}
	}
}

// Remove drops uploads with their results, and so stops their jobs.
func (s *Store) Remove(ctx context.Context, ids []string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM uploads WHERE id = ANY($1)`, ids)
	return err
}
