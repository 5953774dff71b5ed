package printing

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/qr"
)

// PartSize is the most codes in one download. It bounds the memory of a ZIP's directory, and of the checked labels.
const PartSize = 50_000

// Batch says how a campaign's codes are put together.
type Batch struct {
	Look
	Sheet bool   `query:"sheet" doc:"One PDF with pages of labels, in place of a ZIP with a file for each link."`
	Paper string `query:"paper" doc:"Of a sheet: a4 (the default) or letter."`
	Names string `query:"names" doc:"What a ZIP's files are named by: code (the default), or id for the external ID."`
	Part  int    `query:"part" minimum:"0" maximum:"1000000" doc:"From 1. A campaign of over 50,000 links comes in parts of that many, oldest first."`
}

func (b *Batch) check() error {
	switch {
	case b.Names != "" && b.Names != "code" && b.Names != "id":
		return problem.Invalid("names", "must be code or id")
	case b.Sheet && b.Format != "" && !strings.EqualFold(b.Format, "pdf"):
		return problem.Invalid("format", "must be pdf for a sheet")
	case !b.Sheet && b.Paper != "":
		return problem.Invalid("paper", "works only for a sheet")
	case b.Sheet:
		b.Format = "pdf"
	}
	return problem.CheckRange("part", int64(b.Part), 0, 1_000_000)
}

// Campaign draws the codes of a campaign's links, oldest first. All are checked before the first is drawn, since a
// download that has begun can no longer say what is wrong.
func (s *Service) Campaign(ctx context.Context, actor access.Actor, name string, batch Batch) (File, error) {
	campaign, err := s.Campaigns.Get(ctx, actor, name)
	if err := cmp.Or(err, batch.check()); err != nil {
		return File{}, err
	}
	if batch.Part == 0 && *campaign.Links > PartSize {
		return File{}, problem.Invalid("part",
			"is needed, from 1 to %d: the campaign has %d links, and a download takes %d",
			(*campaign.Links+PartSize-1)/PartSize, *campaign.Links, PartSize)
	}
	j, err := s.newJob(ctx, actor, batch.Look)
	if err != nil {
		return File{}, err
	}
	codes, labels, err := s.collect(ctx, actor, campaign.Name, batch, j)
	if err != nil {
		return File{}, err
	}
	if err := j.CheckSize(codes...); err != nil {
		return File{}, err
	}
	stem := safeName(campaign.Name) + "-qr"
	if batch.Part > 0 {
		stem += fmt.Sprint("-", batch.Part)
	}
	if batch.Sheet {
		write, err := j.Sheet(batch.Paper, codes)
		return File{stem + ".pdf", j.ContentType(), write}, err
	}
	return File{stem + ".zip", "application/zip", func(out io.Writer) error {
		return j.writeZIP(out, codes, nameFiles(labels))
	}}, nil
}

// collect reads the links of the batch's part.
func (s *Service) collect(
	ctx context.Context, actor access.Actor, campaign string, batch Batch, j job,
) (codes []qr.Code, labels []label, err error) {
	skip := max(0, batch.Part-1) * PartSize
	for after, more := (links.Position{}), true; more && len(codes) < PartSize; {
		found, err := s.Search.Walk(ctx, actor, search.Filter{Campaign: campaign}, after, links.MaxRows)
		if err != nil {
			return nil, nil, err
		}
		more = len(found) > 0
		for _, l := range found {
			after = l.Position()
			if l.Deleted || len(codes) == PartSize {
				continue
			}
			if skip > 0 {
				skip--
				continue
			}
			c, err := j.code(ctx, l)
			if wrong, ok := errors.AsType[*problem.Error](err); ok && wrong.Field == "caption" {
				return nil, nil, problem.Invalid("caption", "%s (for the link %s)", wrong.Message, l.Spelled())
			} else if err != nil {
				return nil, nil, err
			}
			named := label{l.Spelled(), l.Spelled()}
			if batch.Names == "id" {
				named.name = cmp.Or(l.ExternalID, named.code)
			}
			codes, labels = append(codes, c), append(labels, named)
		}
	}
	switch {
	case len(codes) > 0:
		return codes, labels, nil
	case batch.Part > 1:
		return nil, nil, problem.Invalid("part", "is past the campaign's last link")
	}
	return nil, nil, problem.Conflict("", "the campaign has no links yet")
}

func (j job) writeZIP(out io.Writer, codes []qr.Code, names []string) error {
	archive, now := zip.NewWriter(out), time.Now()
	method := zip.Store // the other formats are compressed already
	if j.Format() == "svg" {
		method = zip.Deflate
	}
	for i, c := range codes {
		header := &zip.FileHeader{Name: names[i] + "." + j.Format(), Method: method, Modified: now}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if err := j.Draw(file, c); err != nil {
			return err
		}
	}
	return archive.Close()
}
