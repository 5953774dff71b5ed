package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/cli/idlist"
	"pipit/control/internal/erasure"
	"pipit/shared/pace"
)

type eraseCommand struct {
	remote
	ExternalIDs []string `name:"external-id" sep:"none" placeholder:"ID" help:"A link's external ID. Can be repeated."`
	CustomerIDs []string `name:"customer-id" sep:"none" placeholder:"ID" help:"A conversion's customer ID. Can be repeated."`
	File        string   `placeholder:"FILE" help:"External IDs: one on each line, or a CSV or xlsx table. - is standard input."`
	DryRun      bool     `help:"Count what would be erased, and change nothing."`
	Yes         bool     `short:"y" help:"On a terminal, do not ask first."`

	IDColumn     string `name:"id-column" placeholder:"NAME" group:"Reading the file" help:"The column of IDs, by name or number. external_id unless set."`
	readingFlags `group:"Reading the file"`
}

func (*eraseCommand) Help() string {
	return `It waits for the end, and prints the receipt. If it is interrupted, what has begun goes on. Nothing can undo it.

Examples:
	pipit erase --external-id +12025550100 --dry-run
	pipit erase --file requests.csv --id-column phone --yes
	pipit erase --customer-id c-1042`
}

// requests cuts the IDs into pieces that the API takes.
func (c *eraseCommand) requests() (all []erasure.Request, err error) {
	ids := c.ExternalIDs
	if c.File != "" {
		listed, err := idlist.Read(c.File, c.IDColumn, c.table())
		if err != nil {
			return nil, err
		}
		ids = slices.Compact(slices.Sorted(slices.Values(append(ids, listed...))))
	}
	const maxBytes = 150 << 10 // JSON can make six of one
	last, size := erasure.Request{CustomerIDs: c.CustomerIDs}, 0
	for _, id := range ids {
		if size > maxBytes || len(last.ExternalIDs)+len(last.CustomerIDs) >= erasure.MaxPeople {
			all, last, size = append(all, last), erasure.Request{}, 0
		}
		last.ExternalIDs, size = append(last.ExternalIDs, id), size+len(id)
	}
	if len(ids)+len(c.CustomerIDs) == 0 {
		return nil, errors.New("give --external-id, --customer-id or --file")
	}
	return append(all, last), nil
}

func (c *eraseCommand) Run(ctx context.Context, s *session) error {
	requests, err := c.requests()
	if err != nil {
		return err
	}
	if c.DryRun || !c.Yes && onTerminal() {
		found, err := eraseEach(ctx, s, at("erasures").with("dry_run", "true").post(), requests)
		if err != nil {
			return err
		}
		if c.DryRun {
			return present(s, found, describeErasure)
		}
		if err := display.Table(os.Stderr, describeErasure(found)); err != nil {
			return err
		}
		if yes, _ := agrees(ctx, "Erase them for good?"); !yes {
			return errors.New("nothing was erased")
		}
	}
	receipt, err := eraseEach(ctx, s, at("erasures").post(), requests)
	if err != nil {
		return err
	}
	return present(s, receipt, describeErasure)
}

// eraseEach returns the last receipt, with the counts of all.
func eraseEach(
	ctx context.Context, s *session, r request, requests []erasure.Request,
) (sum erasure.Erasure, err error) {
	for i := range requests {
		e, err := call[erasure.Erasure](ctx, s, r, &requests[i])
		if err == nil {
			e, err = awaitErasure(ctx, s, e)
		}
		if err != nil {
			return sum, err
		}
		e.Counts, e.Unknown = sum.Plus(e.Counts), append(sum.Unknown, e.Unknown...)
		sum = e
	}
	return sum, nil
}

func awaitErasure(ctx context.Context, s *session, e erasure.Erasure) (_ erasure.Erasure, err error) {
	id, said := e.ID, ""
	for e.State == "running" && err == nil {
		if e.Waiting != "" && e.Waiting != said {
			said = e.Waiting
			fmt.Fprintf(os.Stderr, "Erasure %d: %s\n", id, display.Text(said))
		}
		pace.Wait(ctx, 200*time.Millisecond)
		e, err = call[erasure.Erasure](ctx, s, at("erasures", fmt.Sprint(id)), noBody)
	}
	if err != nil {
		err = fmt.Errorf("%w; erasure %d goes on, and `pipit erasures` shows it", err, id)
	}
	return e, err
}

func describeErasure(e erasure.Erasure) [][]string {
	ifAny := func(n int64) string { return strings.TrimLeft(display.Count(n), "0") }
	heading := []string{"Dry run", "nothing was erased"}
	if e.FinishedAt != nil {
		heading = []string{fmt.Sprint("Erasure ", e.ID), "done " + display.Time(e.FinishedAt)}
	}
	return append([][]string{heading}, fields("IDs", display.Count(e.People), "Not found", ifAny(e.NotFound),
		"Such as", strings.Join(e.Unknown[:min(len(e.Unknown), 20)], ", "),
		"Links", display.Count(e.Links), "Reassigned links, which stay", ifAny(e.Reassigned),
		"Clicks", display.Count(e.Clicks), "Conversions", display.Count(e.Conversions),
		"Messages", ifAny(e.Messages), "Uploads", ifAny(e.Uploads), "Edges that are behind", ifAny(e.EdgesBehind))...)
}

type erasuresCommand struct {
	remote
	paging
}

func (c *erasuresCommand) Run(ctx context.Context, s *session) error {
	const header = "ID,STATE,IDS,CAMPAIGN,LINKS,CONVERSIONS,STARTED,BY,WAITING"
	return list(ctx, s, at("erasures"), c.paging, header, func(e erasure.Erasure) []string {
		return []string{fmt.Sprint(e.ID), e.State, display.Count(e.People), e.Campaign, display.Count(e.Links),
			display.Count(e.Conversions), display.Time(&e.CreatedAt), e.Author, e.Waiting}
	})
}
