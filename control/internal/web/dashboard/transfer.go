package dashboard

import (
	"cmp"
	"errors"
	"io"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/uploads"
	"pipit/shared/ops"
)

func (d *Dashboard) transferRoutes() {
	d.page("GET /transfer", access.Editor, d.transferPage)
	receive := func(v *visit) error { return d.receive(v, uploads.Import, "") }
	d.stream("POST /transfer", access.Editor, orBack(receive, d.transferPage))
	d.stream("GET /transfer/export", access.Editor, orBack(d.export, d.transferPage))

	d.page("GET /uploads/{id}", access.Editor, d.withUpload(d.uploadPage))
	d.action("/uploads/{id}", access.Editor, d.withUpload(d.startUpload), d.withUpload(d.uploadPage))
	d.page("POST /uploads/{id}/stop", access.Editor, d.withUpload(func(v *visit, u *uploads.Upload) error {
		return v.finish(d.options.Uploads.Stop(v.ctx, u), "/uploads/"+u.ID, "")
	}))
	d.stream("GET /uploads/{id}/result", access.Editor, d.withUpload(sendResult))
	d.stream("GET /uploads/{id}/refused", access.Editor, d.withUpload(func(v *visit, u *uploads.Upload) error {
		return v.sendFile(u, uploads.Refused, "-refused.csv")
	}))
}

func (d *Dashboard) withUpload(handle func(*visit, *uploads.Upload) error) handler {
	return func(v *visit) error {
		u, err := d.options.Uploads.Find(v.ctx, v.Actor, v.r.PathValue("id"))
		if err != nil {
			return err
		}
		return handle(v, u)
	}
}

type transferPage struct {
	names
	Uploads []*uploads.Upload
}

func (d *Dashboard) transferPage(v *visit) error {
	offered, err := d.names(v)
	if err != nil {
		return err
	}
	kept, err := d.options.Uploads.List(v.ctx, v.Actor, uploads.Import, "")
	return v.show(err, "transfer", "Import and export", transferPage{offered, kept})
}

// UploadLimit is the size of the largest upload.
func (*visit) UploadLimit() int64 { return uploads.MaxBytes }

// uploadedFile words the failures of an upload for its form.
type uploadedFile struct{ io.Reader }

func (f uploadedFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = problem.Invalid("file", "the upload paused for longer than the limit of 2 minutes; try again")
	case err != nil && !errors.Is(err, io.EOF):
		err = problem.Invalid("file", "the upload was cut short; try again")
	}
	return n, err
}

// receive stores a form's one file.
func (d *Dashboard) receive(v *visit, kind uploads.Kind, campaign string) error {
	ops.AllowPauses(v.w, v.r, stallTimeout)
	missing := problem.Invalid("file", "is missing; choose a file first")
	form, err := v.r.MultipartReader()
	if err != nil {
		return missing
	}
	file, err := form.NextPart()
	if err != nil {
		return missing
	}
	if err := problem.CheckText("file", file.FileName(), 255); err != nil {
		return err
	}
	name := cmp.Or(file.FileName(), "upload")
	u, err := d.options.Uploads.Add(v.ctx, v.Actor, kind, name, campaign, uploadedFile{file})
	if err != nil {
		return err
	}
	if kind != uploads.Spreadsheet { // the others begin with a dry run, whatever the address asks for
		v.Form = url.Values{}
		return d.startUpload(v, u)
	}
	return v.redirect("/uploads/"+u.ID, "")
}

func sendResult(v *visit, u *uploads.Upload) error {
	return v.sendFile(u, uploads.Result, map[bool]string{true: "-links.xlsx", false: "-links.csv"}[u.Workbook])
}

func (v *visit) sendFile(u *uploads.Upload, output uploads.Output, suffix string) error {
	write, err := v.d.options.Uploads.Read(v.ctx, u, output)
	name := strings.TrimSuffix(u.Name, path.Ext(u.Name)) + suffix
	return v.download(err, name, "application/octet-stream", write)
}

// checkExport refuses a filter that would give an empty file.
func (d *Dashboard) checkExport(v *visit, only transfer.ExportFilter) error {
	if only.Campaign == "" && only.Tag == "" {
		return nil
	}
	filter := search.Filter{Domain: only.Domain, Campaign: only.Campaign, Tag: only.Tag}
	found, err := d.Search.First(v.ctx, v.Actor, filter, 1)
	if err == nil && len(found) == 0 {
		return problem.Invalid("", "no link matches what you chose, so there is nothing to export")
	}
	return err
}

func (d *Dashboard) export(v *visit) error {
	only := transfer.ExportFilter{Domain: v.text("domain"), Campaign: v.text("campaign"), Tag: v.text("tag")}
	if err := d.checkExport(v, only); err != nil {
		return err
	}
	write, err := d.Transfer.Export(v.ctx, v.Actor, only)
	name := "pipit-" + time.Now().In(v.Zone).Format(time.DateOnly)
	if v.text("format") != "csv" {
		return v.download(err, name+".ndjson", "application/x-ndjson", write)
	}
	return v.download(err, name+".csv", "text/csv; charset=utf-8", func(w io.Writer) error {
		lines, into := io.Pipe()
		defer lines.Close()
		go func() { _ = into.CloseWithError(write(into)) }()
		_, err := transfer.Export{Stream: lines, Out: w, CSV: true}.Do()
		return err
	})
}
