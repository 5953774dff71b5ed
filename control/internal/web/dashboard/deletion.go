package dashboard

import (
	"path"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
)

// A deleted link goes on sending visitors to its fallback, unless that is ended with it or later.

const fallbacksPath = "/links/fallbacks"

func (d *Dashboard) deletionRoutes() {
	d.action("/links/delete", access.Editor, d.deleteLink, d.editPage)
	d.page("GET "+fallbacksPath, access.Viewer, d.fallbacksPage)
	d.action(fallbacksPath+"/end", access.Editor, d.endFallback, d.fallbacksPage)
}

// keepsFallback reads the box on the question's page.
func (v *visit) keepsFallback() bool { return v.text("end_fallback") == "" }

func (d *Dashboard) deleteLink(v *visit) error {
	_, l, err := d.shownLink(v)
	if err != nil {
		return err
	}
	notice := "The link is deleted."
	if l.Fallback() != "" && v.keepsFallback() {
		notice += " Its visitors go on to its fallback."
	}
	return v.finish(d.Links.Delete(v.ctx, v.Actor, v.ref(), v.keepsFallback()), "/links", notice)
}

type fallbacksPage struct {
	Links []link
	Next  *string
}

func (d *Dashboard) fallbacksPage(v *visit) error {
	list, err := d.Links.FallingBack(v.ctx, v.Actor, v.paging())
	p := fallbacksPage{linksOf(list.Items), list.NextCursor}
	return v.show(err, "fallbacks", "Deleted links that still redirect", p)
}

// deletedLink returns the link that the address names. It refuses a living one, which ending a fallback would delete.
func (d *Dashboard) deletedLink(v *visit) (*links.Link, error) {
	l, err := d.Links.Find(v.ctx, v.Actor, v.ref())
	if err == nil && !l.Deleted {
		err = problem.Conflict("", "the link is not deleted; remove its fallback in its settings")
	}
	return l, err
}

func (d *Dashboard) askEndFallback(v *visit) (*question, error) {
	l, err := d.deletedLink(v)
	if err != nil {
		return nil, err
	}
	return &question{
		Heading: "End this fallback?", Text: "Visitors get a page that says the link is gone. This cannot be undone.",
		Button: "End the fallback", Things: []thing{{path.Join(v.Query("domain"), l.Spelled()), l.FallbackURL}},
		Back: fallbacksPath,
	}, nil
}

func (d *Dashboard) endFallback(v *visit) error {
	_, err := d.deletedLink(v)
	if err == nil {
		err = d.Links.Delete(v.ctx, v.Actor, v.ref(), false)
	}
	return v.finish(err, fallbacksPath, "The link no longer redirects.")
}
