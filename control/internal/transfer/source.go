package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// maxNamed bounds the domains and campaigns of one file.
const maxNamed = 100_000

// Source is a file of links in any layout.
type Source struct {
	File    table.File
	Options layout.Options
	// Domain is for the links that name none; the default domain if empty.
	Domain string
}

// sourceReader fills in the domain.
type sourceReader struct {
	layout.Reader
	domain string
}

func (s Source) open(ctx context.Context) (layout.Reader, error) {
	domain, err := layout.DomainName(s.Domain)
	if err != nil {
		return nil, option.Domain.Invalid("%w", err)
	}
	file, err := layout.Open(table.Until(ctx, s.File), s.Options)
	if err != nil {
		return nil, err
	}
	return sourceReader{file, domain}, nil
}

func (r sourceReader) Next() (layout.Record, error) {
	record, err := r.Reader.Next()
	if record.Link != nil {
		record.Link.Domain = cmp.Or(record.Link.Domain, r.domain)
	} else if record.Domain != nil {
		record.Domain.Name = cmp.Or(record.Domain.Name, r.domain)
	}
	return record, err
}

// contents is what a first pass over a file finds.
type contents struct {
	info  layout.Info
	links int64
	// roots are the links that have a domain and no code.
	roots []layout.Record
	cases caseSurvey
	// domains has the record that defines each, or else the line of its first link, with an empty Link.
	domains []layout.Record
	// campaigns has those that are defined. The server makes the others on first use.
	campaigns []layout.Record
}

var anyLink = &links.Draft{}

// mention is the record of a domain that a link names. It keeps only the name, since the rest of a row can be large.
func mention(line int, name string) layout.Record {
	domain := &layout.DomainLine{Draft: domains.Draft{Name: strings.Clone(name)}}
	return layout.Record{Line: line, Domain: domain, Link: anyLink}
}

func (s Source) survey(ctx context.Context, progress Progress) (contents, error) {
	var found contents
	file, err := s.open(ctx)
	if err != nil {
		return found, err
	}
	defer file.Close()
	var codeless int64
	seen := map[string]bool{}
	for empty := true; ctx.Err() == nil; empty = false {
		record, err := file.Next()
		if errors.Is(err, io.EOF) {
			found.info = file.Info()
			found.info.Codeless = codeless
			found.cases.apply(found.domains)
			if empty {
				return found, errors.New("the file has no links in it")
			}
			return found, nil
		} else if err != nil {
			return found, err
		}
		if link := record.Link; link != nil {
			found.links++
			if link.Code == "" {
				codeless++
			}
			found.cases.add(record)
			record = mention(record.Line, link.Domain)
			progress.report("reading", found.links, 0)
		} else if record.Root {
			found.roots = append(found.roots, record)
			record = mention(record.Line, record.Domain.Name)
		}
		if d := record.Domain; d != nil && !seen[d.Name] {
			seen[d.Name], found.domains = true, append(found.domains, record)
		}
		if record.Campaign != nil {
			found.campaigns = append(found.campaigns, record)
		}
		if len(seen)+len(found.campaigns)+len(found.roots) > maxNamed {
			return found, fmt.Errorf(
				"line %d: the file names more than %d domains and campaigns; check its column of domains",
				record.Line, maxNamed)
		}
	}
	return found, context.Cause(ctx)
}
