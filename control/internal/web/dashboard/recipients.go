package dashboard

import (
	"cmp"
	"io"
	"mime/multipart"
	"path"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/recipients"
	"pipit/shared/ops"
)

func (d *Dashboard) recipientRoutes() {
	d.page("GET /campaigns/recipients", access.Viewer, d.recipientsPage)
	d.stream("GET /campaigns/recipients.csv", access.Viewer, func(v *visit) error {
		write, err := d.Recipients.Download(v.ctx, v.Actor, v.Query("name"), v.recipientFilter())
		return v.download(err, v.Query("name")+"-recipients.csv", "text/csv; charset=utf-8", write)
	})
	// It changes nothing, so no answer is kept for a second click.
	d.route("POST /campaigns/recipients", access.Viewer, orBack(d.sendUnclicked, d.recipientsPage))
}

func (v *visit) recipientFilter() recipients.Filter {
	choice := map[string]string{"yes": "true", "no": "false"}
	return recipients.Filter{
		Clicked: choice[v.Query("clicked")], Converted: choice[v.Query("converted")],
		Counting: recipients.Counting{IncludeSuspected: v.Query("include_suspected") != ""},
	}
}

type recipientsPage struct {
	Name     string
	Funnel   *recipients.Funnel
	List     page.Of[recipients.Recipient]
	Unlisted int64
}

func (d *Dashboard) recipientsPage(v *visit) (err error) {
	p, filter := recipientsPage{Name: v.Query("name")}, v.recipientFilter()
	p.List, err = d.Recipients.List(v.ctx, v.Actor, p.Name, filter, v.paging())
	if err != nil {
		return err
	}
	p.Funnel, err = d.Recipients.Funnel(v.ctx, v.Actor, p.Name, filter.IncludeSuspected)
	if err != nil {
		return err
	}
	workspace, err := d.Access.Workspace(v.ctx, v.Actor)
	if !workspace.KeepRecipients {
		p.Unlisted = p.Funnel.PastRetention
	}
	return v.show(err, "recipients", "Recipients of "+p.Name, p)
}

func (d *Dashboard) sendUnclicked(v *visit) error {
	ops.AllowPauses(v.w, v.r, stallTimeout)
	file, err := v.fileAfterFields()
	if err != nil {
		return err
	}
	rows, err := d.Recipients.Unclicked(v.ctx, v.Actor, v.Query("name"), recipients.Sheet{
		IDColumn: v.text("id_column"), SkipUnknown: v.text("skip_unknown") != "",
		Encoding: v.text("encoding"), Delimiter: v.text("delimiter"), Sheet: v.text("sheet"),
		Counting: v.recipientFilter().Counting,
	}, file)
	if err != nil {
		return err
	}
	defer rows.Close()
	stem := strings.TrimSuffix(file.FileName(), path.Ext(file.FileName()))
	name := cmp.Or(stem, "list") + map[bool]string{true: "-unclicked.xlsx", false: "-unclicked.csv"}[rows.Workbook]
	return v.download(nil, name, "application/octet-stream", func(w io.Writer) error { return rows.Write(v.ctx, w) })
}

// fileAfterFields reads a form up to its file, which it returns unread.
func (v *visit) fileAfterFields() (*multipart.Part, error) {
	const maxFields, maxFieldBytes = 20, 1000
	missing := problem.Invalid("file", "is missing; choose a file first")
	form, err := v.r.MultipartReader()
	if err != nil {
		return nil, missing
	}
	for range maxFields {
		part, err := form.NextPart()
		if err != nil {
			break
		}
		if part.FileName() != "" {
			return part, nil
		}
		value, _ := io.ReadAll(io.LimitReader(part, maxFieldBytes)) // an error comes again with the next part
		v.Form.Set(part.FormName(), string(value))
	}
	return nil, missing
}
