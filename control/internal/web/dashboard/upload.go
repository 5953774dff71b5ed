package dashboard

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"pipit/control/internal/conversions/orders"
	"pipit/control/internal/links"
	"pipit/control/internal/money"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
	"pipit/control/internal/transfer/uploads"
	"pipit/shared/zone"
)

type uploadPage struct {
	names
	*uploads.Upload
	Preview *uploads.Preview // of a campaign's spreadsheet, if it can be read
}

func (v *visit) tableOptions() table.Options {
	return table.Options{Encoding: v.text("encoding"), Delimiter: v.text("delimiter"), Sheet: v.text("sheet")}
}

func (d *Dashboard) uploadPage(v *visit, u *uploads.Upload) (err error) {
	p := uploadPage{Upload: u}
	p.names, err = d.names(v)
	if err != nil {
		return err
	}
	if !v.Sent("encoding") { // else the viewer is trying another way to read the file
		v.prefill("encoding", u.Request.Form)
		v.fault = cmp.Or(v.fault, p.Job.Failure)
	}
	if u.Kind == uploads.Import {
		v.section = "/transfer"
		return v.render("import", "Import "+u.Name, p)
	}
	if u.Kind == uploads.Orders {
		v.section = conversionsPath
		return v.render("orders", u.Name, p)
	}
	v.section = "/campaigns"
	if !p.Job.Running && (p.Job.Bulk == nil || p.Job.Bulk.Held) {
		file, err := d.options.Uploads.Open(v.ctx, u)
		if err != nil {
			return err
		}
		defer file.Close()
		preview, err := uploads.PreviewOf(v.ctx, file, v.tableOptions())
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

// startUpload checks the form by making its job, and stores it for whichever instance runs that.
func (d *Dashboard) startUpload(v *visit, u *uploads.Upload) error {
	_, err := d.plan(v, u)
	if err == nil {
		err = d.options.Uploads.Start(v.ctx, u, uploads.Request{Actor: v.Actor, Zone: v.Zone.String(), Form: v.Form})
	}
	return v.finish(err, "/uploads/"+u.ID, "")
}

// PlanUpload is an uploads.Planner.
func (d *Dashboard) PlanUpload(ctx context.Context, u *uploads.Upload) (uploads.Work, error) {
	location, err := zone.Load(u.Request.Zone)
	if err != nil {
		return nil, err
	}
	v := &visit{d: d, ctx: ctx, Form: u.Request.Form, Zone: location}
	v.Actor = u.Request.Actor
	return d.plan(v, u)
}

// plan may use the visit's context, actor, zone and form, and no more: there may be no request.
func (d *Dashboard) plan(v *visit, u *uploads.Upload) (uploads.Work, error) {
	switch u.Kind {
	case uploads.Import:
		return d.planImport(v), nil
	case uploads.Orders:
		return d.planOrders(v)
	case uploads.Spreadsheet:
		return d.planBulk(v, u)
	}
	return nil, problem.Conflict("", "this upload needs a newer Pipit; start it again once the upgrade is done")
}

func (d *Dashboard) planBulk(v *visit, u *uploads.Upload) (uploads.Work, error) {
	job := transfer.Bulk{
		Table: v.tableOptions(), OutColumn: v.text("out-column"),
		Create: uploads.Local{Service: d.Transfer, Actor: v.Actor}.CreateLinks,
		Columns: transfer.BulkColumns{Template: v.text("template"), Code: v.text("code-column"),
			Title: v.text("title-column"), ID: v.text("id-column")},
		Link: links.Draft{
			Settings: links.Settings{Campaign: u.Campaign, Tags: v.reader().list("tags")},
			Domain:   v.text("domain"), Lifetime: v.text("lifetime"), CodeStyle: v.text("code_style"),
			CodePrefix: v.text("code-prefix"),
		},
		Message: transfer.Message{
			Template: v.message("message"), OmitScheme: v.text("omit-scheme") != "", Column: v.text("message-column"),
		},
		NextCodes: func(ctx context.Context, domain string) (links.NextCodes, error) {
			return d.Links.NextCodes(ctx, v.Actor, domain)
		},
		Proceed: func(forecast *transfer.MessageSummary) bool { return v.Sent("anyway") || !forecast.Warns() },
	}
	job.Link.TrackConversions = v.text("track_conversions") != ""
	if job.Columns.Template == "" {
		job.Columns.URL = v.text("url-column")
		if job.Columns.URL == "" {
			return nil, problem.Invalid("url-column", "choose the column with the destinations, or write a template")
		}
	}
	if job.Link.Lifetime == "campaign" {
		if c, err := d.Campaigns.Get(v.ctx, v.Actor, u.Campaign); err != nil || c.EndsAt == nil {
			return nil, cmp.Or(err, problem.Invalid("lifetime", "the campaign has no end yet; give it one first"))
		}
	}
	return func(ctx context.Context, to uploads.Sinks) (uploads.Outcome, error) {
		job.File, job.Out, job.Refused, job.Progress = to.File, to.Result, to.Refused, to.Progress
		summary, err := job.Do(ctx)
		return uploads.Outcome{Bulk: &summary}, err
	}, nil
}

func (d *Dashboard) planImport(v *visit) uploads.Work {
	server := uploads.Local{Service: d.Transfer, Actor: v.Actor}
	form := v.reader()
	job := transfer.Import{
		Source: transfer.Source{Domain: v.text("domain"), Options: layout.Options{
			Table: v.tableOptions(), URLColumn: v.text("url-column"), CodeColumn: v.text("code-column"),
			Dates: table.Dates{Order: table.DateOrder(v.text("date-order"))},
			Answers: layout.Answers{
				Closed: form.list("closed-column"), OpenIf: form.list("open-if"), Expiry: form.list("expiry-column"),
				Limit: v.text("limit-column"), Ignore: form.list("ignore-column"),
			},
		}},
		DryRun: v.text("step") != "import", Create: server.CreateLinks, Registry: server,
	}
	return func(ctx context.Context, to uploads.Sinks) (uploads.Outcome, error) {
		job.File, job.Refused, job.Progress = to.File, to.Refused, to.Progress
		summary, err := job.Do(ctx)
		return uploads.Outcome{Import: &summary}, err
	}
}

// planOrders reads times that have no offset in the viewer's zone.
func (d *Dashboard) planOrders(v *visit) (uploads.Work, error) {
	job := orders.Import{
		DryRun: v.text("step") != "import", Send: orders.Within(d.Conversions, v.Actor), ForForm: true,
		Options: orders.Options{
			Table: v.tableOptions(), Dates: table.Dates{Order: table.DateOrder(v.text("date-order")), Zone: v.Zone},
			Currency: v.text("currency"), Campaign: v.text("campaign"), Decimal: money.MarkNamed(v.text("decimal")),
			Columns: map[string]string{},
		},
	}
	for line := range strings.Lines(v.text("column")) {
		field, name, found := strings.Cut(line, "=")
		if found {
			job.Columns[strings.TrimSpace(field)] = strings.TrimSpace(name)
		} else if strings.TrimSpace(line) != "" {
			return nil, problem.Invalid("column", "needs a field and a column on each line, such as external_id=Email")
		}
	}
	return func(ctx context.Context, to uploads.Sinks) (uploads.Outcome, error) {
		job.File, job.Progress = to.File, to.Progress
		summary, err := job.Do(ctx)
		return uploads.Outcome{Orders: &summary}, err
	}, nil
}
