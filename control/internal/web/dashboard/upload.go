package dashboard

import (
	"cmp"
	"context"
	"maps"
	"net/url"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
	"pipit/control/internal/transfer/uploads"
)

type uploadPage struct {
	names
	*uploads.Upload
	Job     uploads.State
	Preview *uploads.Preview // of a campaign's spreadsheet, if it can be read
}

func (v *visit) tableOptions() table.Options {
	return table.Options{Encoding: v.text("encoding"), Delimiter: v.text("delimiter"), Sheet: v.text("sheet")}
}

func (d *Dashboard) uploadPage(v *visit, u *uploads.Upload) (err error) {
	p := uploadPage{Upload: u, Job: u.State()}
	p.names, err = d.names(v)
	if err != nil {
		return err
	}
	if !v.Sent("encoding") { // else the viewer is trying another way to read the file
		v.prefill("encoding", p.Job.Settings)
		v.fault = cmp.Or(v.fault, p.Job.Failure)
	}
	if u.Campaign == "" {
		v.section = "/transfer"
		return v.render("import", "Import "+u.Name, p)
	}
	v.section = "/campaigns"
	if !p.Job.Running && p.Job.Bulk == nil {
		preview, err := u.Preview(v.ctx, v.tableOptions())
		if err != nil {
			v.fault = uploads.Explain(err)
			return v.render("spreadsheet", u.Name, p)
		}
		p.Preview = &preview
		if !v.Sent("url-column") {
			v.prefill("url-column", url.Values{"url-column": {preview.URL}, "id-column": {preview.ID}})
		}
	}
	return v.render("spreadsheet", u.Name, p)
}

func (d *Dashboard) startUpload(v *visit, u *uploads.Upload) error {
	if u.Campaign == "" {
		d.startImport(v, u, v.text("step") != "import")
	} else if err := d.startBulk(v, u); err != nil {
		return err
	}
	return v.redirect("/uploads/"+u.ID, "")
}

func (d *Dashboard) startBulk(v *visit, u *uploads.Upload) error {
	job := transfer.Bulk{
		File: u.File, Table: v.tableOptions(), OutColumn: v.text("out-column"),
		Create: uploads.Local{Service: d.Transfer, Actor: v.Actor}.CreateLinks,
		Columns: transfer.BulkColumns{Template: v.text("template"), Code: v.text("code-column"),
			Title: v.text("title-column"), ID: v.text("id-column")},
		Link: links.Draft{
			Settings: links.Settings{Campaign: u.Campaign, Tags: v.reader().list("tags")},
			Domain:   v.text("domain"), Lifetime: v.text("lifetime"), CodeStyle: v.text("code_style"),
		},
	}
	if job.Columns.Template == "" {
		job.Columns.URL = v.text("url-column")
		if job.Columns.URL == "" {
			return problem.Invalid("url-column", "choose the column with the destinations, or write a template")
		}
	}
	if job.Link.Lifetime == "campaign" {
		if c, err := d.Campaigns.Get(v.ctx, v.Actor, u.Campaign); err != nil || c.EndsAt == nil {
			return cmp.Or(err, problem.Invalid("lifetime", "the campaign has no end yet; give it one first"))
		}
	}
	u.Start(maps.Clone(v.Form), func(ctx context.Context, to uploads.Sinks) (uploads.Outcome, error) {
		job.Out, job.Refused, job.Progress = to.Result, to.Refused, to.Progress
		summary, err := job.Do(ctx)
		return uploads.Outcome{Bulk: &summary}, err
	})
	return nil
}

func (d *Dashboard) startImport(v *visit, u *uploads.Upload, dryRun bool) {
	server := uploads.Local{Service: d.Transfer, Actor: v.Actor}
	form := v.reader()
	job := transfer.Import{
		Source: transfer.Source{File: u.File, Domain: v.text("domain"), Options: layout.Options{
			Table: v.tableOptions(), URLColumn: v.text("url-column"), CodeColumn: v.text("code-column"),
			Dates: table.Dates{Order: table.DateOrder(v.text("date-order"))},
			Answers: layout.Answers{
				Closed: form.list("closed-column"), OpenIf: form.list("open-if"), Expiry: form.list("expiry-column"),
				Limit: v.text("limit-column"), Ignore: form.list("ignore-column"),
			},
		}},
		DryRun: dryRun, Create: server.CreateLinks, Registry: server,
	}
	u.Start(maps.Clone(v.Form), func(ctx context.Context, to uploads.Sinks) (uploads.Outcome, error) {
		job.Refused, job.Progress = to.Refused, to.Progress
		summary, err := job.Do(ctx)
		return uploads.Outcome{Import: &summary}, err
	})
}
