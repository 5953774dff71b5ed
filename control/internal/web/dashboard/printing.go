package dashboard

import (
	"cmp"
	"io"
	"net/url"
	"strconv"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/printing"
	"pipit/control/internal/qr"
)

func (d *Dashboard) printingRoutes() {
	d.page("GET /links/qr", access.Viewer, d.sendQR)
	d.page("GET /links/print", access.Viewer, d.linkPrintPage)
	d.page("GET /links/print/file", access.Viewer, orBack(d.sendQR, d.linkPrintPage))
	d.page("GET /campaigns/print", access.Viewer, d.campaignPrintPage)
	d.stream("GET /campaigns/print/file", access.Viewer, orBack(d.drawCampaign, d.campaignPrintPage))

	d.page("GET /settings/logo", access.Viewer, d.logoPage)
	d.page("GET /settings/logo/image", access.Viewer, func(v *visit) error {
		image, err := d.Printing.Logo(v.ctx, v.Actor)
		if err == nil {
			v.w.Header().Set("Content-Type", "image/png")
			_, _ = v.w.Write(image) // the browser may have left
		}
		return err
	})
	d.stream("POST /settings/logo", access.Admin, orBack(d.setLogo, d.logoPage))
	d.action("/settings/logo/delete", access.Admin, func(v *visit) error {
		return v.finish(d.Printing.DeleteLogo(v.ctx, v.Actor), "/settings/logo", "The logo is removed.")
	}, d.logoPage)
}

// look reads a form that has controls for all formats, and leaves out those that its format has no use for.
func (r *reader) look(format string) printing.Look {
	look := printing.Look{
		Format: format, Size: 1024, Margin: 4, Logo: r.on("logo"), Caption: r.text("caption"),
		Foreground: r.text("foreground"), Background: r.text("background"),
	}
	if format == "png" && r.text("size") != "" {
		look.Size = int(r.count("size"))
	}
	if format != "png" && r.text("width_mm") != "" {
		var err error
		look.WidthMM, err = strconv.ParseFloat(strings.Replace(r.text("width_mm"), ",", ".", 1), 64)
		if err != nil || look.WidthMM == 0 {
			r.refuse("width_mm", "must be a number of millimetres, such as 30")
		}
	}
	return look
}

// sendQR gives a picture for a page, or with a format a file to save.
func (d *Dashboard) sendQR(v *visit) error {
	r := v.reader()
	look := r.look(r.text("format"))
	if r.err != nil {
		return r.err
	}
	file, err := d.Printing.Link(v.ctx, v.Actor, v.ref(), look)
	if err != nil {
		return err
	}
	if look.Format != "" {
		return v.download(nil, file.Name, file.ContentType, file.Write)
	}
	v.w.Header().Set("Content-Type", file.ContentType)
	_ = file.Write(v.w) // the browser may have left
	return nil
}

func (d *Dashboard) drawCampaign(v *visit) error {
	r := v.reader()
	batch := printing.Batch{Look: r.look(r.text("format")), Names: r.text("names"), Part: int(r.count("part"))}
	if batch.Format == "a4" || batch.Format == "letter" {
		batch.Sheet, batch.Paper, batch.Format = true, batch.Format, ""
	}
	if r.err != nil {
		return r.err
	}
	file, err := d.Printing.Campaign(v.ctx, v.Actor, v.Query("name"), batch)
	return v.download(err, file.Name, file.ContentType, file.Write)
}

type printPage struct {
	Link     *link  // that the preview shows; nil for a campaign with none
	Campaign string // empty on a link's own page
	Parts    int64  // of the campaign
	HasLogo  bool
	Preview  string // the picture's address, unless the form has a fault
}

func (d *Dashboard) linkPrintPage(v *visit) error {
	_, shown, err := d.shownLink(v)
	if err != nil {
		return err
	}
	return d.printPage(v, "Print "+bare(shown.ShortURL), printPage{Link: shown})
}

func (d *Dashboard) campaignPrintPage(v *visit) error {
	c, err := d.Campaigns.Get(v.ctx, v.Actor, v.Query("name"))
	if err != nil {
		return err
	}
	p := printPage{Campaign: c.Name, Parts: (*c.Links + printing.PartSize - 1) / printing.PartSize}
	newest, err := d.Search.List(v.ctx, v.Actor, search.Filter{Campaign: c.Name}, page.Request{Limit: 1})
	if err != nil {
		return err
	}
	if len(newest.Items) > 0 {
		p.Link = &link{View: newest.Items[0]}
	}
	return d.printPage(v, "Print "+c.Name, p)
}

func (d *Dashboard) printPage(v *visit, title string, p printPage) (err error) {
	if !v.Sent("format") {
		v.prefill("format", url.Values{
			"width_mm": {"30"}, "size": {"512"}, "foreground": {"#000000"}, "background": {"#ffffff"},
		})
	}
	p.HasLogo, err = d.hasLogo(v)
	if err != nil || p.Link == nil {
		return v.show(err, "print", title, p)
	}
	// The preview is the SVG, which is drawn like every other format.
	r := v.reader()
	look := r.look("")
	_, err = d.Printing.Link(v.ctx, v.Actor, links.Ref{Domain: p.Link.Domain, Code: p.Link.Code}, look)
	if err := cmp.Or(r.err, err); err == nil {
		p.Preview = v.With("/links/qr", "domain", p.Link.Domain, "code", p.Link.Code, "format", "")
	} else if v.fault == nil {
		v.fail(err)
	}
	return v.render("print", title, p)
}

func (d *Dashboard) hasLogo(v *visit) (bool, error) {
	_, err := d.Printing.Logo(v.ctx, v.Actor)
	if problem.Is(err, problem.KindNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (d *Dashboard) logoPage(v *visit) error {
	has, err := d.hasLogo(v)
	return v.show(err, "logo", "Logo", has)
}

func (d *Dashboard) setLogo(v *visit) error {
	missing := problem.Invalid("logo", "is missing; choose a file first")
	form, err := v.r.MultipartReader()
	if err != nil {
		return missing
	}
	part, err := form.NextPart()
	if err != nil || part.FileName() == "" {
		return missing
	}
	file, err := io.ReadAll(io.LimitReader(uploadedFile{part}, qr.MaxLogoBytes+1))
	if err != nil {
		return err
	}
	v.skipUpload()
	return v.finish(d.Printing.SetLogo(v.ctx, v.Actor, file), "/settings/logo", "Saved.")
}
