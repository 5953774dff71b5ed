// Package transfer moves links between files and a server: Bulk, Import, Export
// and Verify. The jobs know neither HTTP clients nor terminals, so commands and
// the dashboard can both run them.
//
// A job reads its file twice. The first pass finds what is wrong with the file
// as a whole, before anything is stored. The second streams it:
//
//	file → rows → batches of NDJSON → CreateLinks → results in order → output, refused rows
//
// Memory holds a few batches, whatever the size of the file.
package transfer

import (
	"context"
	"strings"

	"pipit/control/internal/transfer/layout"
)

// CreateLinks runs a batch and calls each with one result a row, in order. An
// error of problem.KindUnavailable has the batch sent again. A row whose key belongs to a deleted link gets a new one.
type CreateLinks func(ctx context.Context, batch Batch, each func(Result) error) error

// Batch is one bulk request.
type Batch struct {
	Rows   []byte // NDJSON
	Key    string // the idempotency key, if any
	DryRun bool
}

// Result is the server's answer to a row.
type Result struct {
	ShortURL string `json:"short_url"`
	Reused   bool   `json:"reused"`
	Error    string `json:"error"`
	Status   int    `json:"status"`
	// Differs names where a link that was there already is not as the row asks. It can come with an Error.
	Differs []string `json:"differs"`
}

func (r Result) difference() string {
	return "the link was there already and is left as it is; it differs in " + strings.Join(r.Differs, ", ")
}

// Registry is where an import finds and registers domains and campaigns. Its
// refusals are problem.Errors.
type Registry interface {
	Domains(ctx context.Context) ([]layout.Domain, error)
	CreateDomain(ctx context.Context, domain layout.Domain) error
	// SetDomain changes the settings that are not empty.
	SetDomain(ctx context.Context, name string, settings layout.DomainSettings) error
	Campaigns(ctx context.Context) ([]layout.Campaign, error)
	CreateCampaign(ctx context.Context, campaign layout.Campaign) error
}

// Progress is told how far a stage has come, as often as once a row. total is
// zero while it is unknown. A nil Progress is told nothing.
type Progress func(stage string, done, total int64)

func (p Progress) report(stage string, done, total int64) {
	if p != nil {
		p(stage, done, total)
	}
}

// Finding is something to say about a line of a file.
type Finding struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// maxFindings is how many findings a summary holds.
const maxFindings = 20

// Findings counts findings and keeps the first few.
type Findings struct {
	Count int64     `json:"count"`
	First []Finding `json:"first,omitempty"`
}

func (f *Findings) add(line int, reason string) {
	if f.Count++; len(f.First) < maxFindings {
		f.First = append(f.First, Finding{line, reason})
	}
}
